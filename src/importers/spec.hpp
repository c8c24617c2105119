#pragma once

#include "manifests/manifest.hpp"

namespace envrun {

// Something that a file says of `cuda`, `cudnn`, `python` or `compiler`; of `python-range`; that `nvcc` is needed;
// or that it names a `compiler-package` or `toolkit-package`, which only a pin can stand for.
struct Clue {
    // A framework's own build outranks a toolkit or an image beside it, and that outranks a mere sign.
    enum class Weight { sign, stated, built_for };

    std::string key;
    std::string value;
    std::string origin;
    Weight weight = Weight::stated;
};

// A package that was installed, from that channel.
struct ExactPackage {
    std::string channel;
    std::string requirement;
};

// What one file of another tool asks for, in envrun's terms.
struct Spec {
    void add_clue(const std::string& key, const std::string& value, std::string_view words,
                  Clue::Weight weight = Clue::Weight::stated);
    void leave_out(std::string_view what);
    // Returns its name in the manifest: empty if others stand for it, and nothing if it is lost.
    std::optional<std::string> add_channel(std::string_view channel);
    void add_conda(std::string_view requirement, const std::string& platform = {});
    void add_exact(const std::vector<ExactPackage>& installed);
    // `folder` is where its -r is relative to, within the project.
    void add_pip(std::string_view line, const Path& folder = {});
    [[nodiscard]] bool has_pip_line(std::string_view patterns) const;

    // Relative to the project.
    std::string file;
    Path project;
    std::vector<Clue> clues{};
    Strings channels{};
    std::vector<Written> packages{};
    // As they are to be written, and with the files that they include read in.
    Strings pip{};
    Strings all_pip{};
    Strings architectures{};
    Strings left_out{};
};

struct PipRequirement {
    explicit PipRequirement(std::string_view line);

    // Empty for an option, a path or a bare address.
    std::string name;
    // As a conda specifier; "*" if there is none.
    std::string range = "*";
    // The "cu118" of 2.0.1+cu118.
    std::string local;
    // "3.10", if it names a wheel's file for that Python.
    std::string python;
    // By its marker.
    bool is_for_another_system = false;
};

bool is_web_address(std::string_view text);

// "11.8" for the "118" that follows `marker` in the text, as in +cu118 or cuda11.8; empty if there is none.
std::string cuda_after(std::string_view marker, std::string_view text);
// The digits and dots that the text begins with, less a dot at their end.
std::string leading_version(std::string_view text);

} // namespace envrun
