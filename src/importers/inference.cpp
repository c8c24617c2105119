#include "importers/draft.hpp"

#include "importers/evidence.hpp"
#include "importers/framework_fit.hpp"
#include "importers/known_packages.hpp"
#include "importers/python_choice.hpp"
#include "manifests/compatibility.hpp"
#include "manifests/match_spec.hpp"
#include "support/error.hpp"

#include <fmt/format.h>

namespace envrun {
namespace {

// For sources that name none: conda-forge has it in pieces, and drivers from 2022 on run its native code.
constexpr const char* usual_cuda = "12.4";

class Inference {
public:
    Inference(const std::vector<Spec>& specs, const Circumstances& given) : specs_(specs), given_(given) {
        draft_.spec = specs.empty() ? Spec() : specs.front();
    }

    Draft run() {
        borrow_framework();
        choose_date();
        const bool is_fixed = framework_ && framework_->is_fixed();
        const std::string own = is_fixed ? words(framework_->releases.front().cuda).front() : "";
        draft_.cuda = given_.cuda.empty() ? weigh_clues(specs_, "cuda", draft_.contradictions, own)
                                          : Choice{given_.cuda, "--cuda"};
        // A cuDNN goes with its own file's CUDA.
        std::vector<Spec> of_that_cuda = specs_;
        std::erase_if(of_that_cuda, [&](const Spec& other) {
            const std::vector<Clue> clues = clues_for(other, "cuda");
            return other.file != spec().file && !clues.empty() && !agree(clues.front().value, draft_.cuda.value);
        });
        draft_.cudnn = given_.cudnn.empty() ? weigh_clues(of_that_cuda, "cudnn", draft_.contradictions)
                                            : Choice{given_.cudnn, "--cudnn"};
        draft_.python = given_.python.empty() ? weigh_clues(specs_, "python", draft_.contradictions)
                                              : Choice{given_.python, "--python"};
        find_need_of_nvcc();
        const std::optional<Release> release = framework_ ? fit_framework(*framework_, given_, draft_) : std::nullopt;
        if (!draft_.nvcc.empty()) {
            choose_toolchain();
        } else if (const std::vector<Clue> named = clues_for(spec(), "compiler-package"); !named.empty()) {
            draft_.advice.push_back(named.front().origin +
                                    " is left out, since nothing needs nvcc; `compiler: gcc N` pins one");
        }
        if (const std::vector<Clue> named = clues_for(spec(), "toolkit-package");
            !named.empty() && draft_.cuda.value.empty()) {
            draft_.advice.push_back(
                named.front().origin +
                " and any other part of CUDA are left out, since nothing names its release; --cuda pins one");
        }
        drop_other_cudas_wheels();
        if (draft_.python.value.empty() &&
            (!spec().all_pip.empty() || framework_ || !clues_for(spec(), "python-range").empty())) {
            choose_python(specs_, release, given_.last_commit, draft_);
        }
        arrange_channels();
        return draft_;
    }

private:
    Spec& spec() { return draft_.spec; }

    // An image often has the framework, which the requirements then take for granted.
    void borrow_framework() {
        framework_ = framework_of(spec());
        for (const Spec& other : specs_) {
            const std::optional<Wanted> theirs = framework_of(other);
            if (!theirs || !theirs->is_fixed()) {
                continue;
            }
            const std::string_view version = theirs->releases.front().version;
            if (framework_ && table_name(framework_->name) == table_name(theirs->name) &&
                !framework_->releases.empty() &&
                std::ranges::find(framework_->releases, version, &Release::version) == framework_->releases.end()) {
                draft_.contradictions.push_back(
                    fmt::format("{} was taken, but {} has {}", framework_->line, other.file, theirs->line));
            } else if (!theirs->is_from_conda &&
                       (!framework_ ||
                        (framework_->name == theirs->name && !framework_->is_fixed() && !framework_->is_from_conda))) {
                framework_ = theirs;
                draft_.added_pip.push_back({theirs->line, other.file});
            }
            if (spec().architectures.empty()) {
                spec().architectures = other.architectures;
            }
        }
    }

    void choose_date() {
        const bool lacks_versions =
            std::ranges::any_of(spec().all_pip,
                                [](const std::string& line) {
                                    const PipRequirement wanted(line);
                                    return !wanted.name.empty() && !wanted.range.starts_with("==") &&
                                           !contains(line, "@");
                                }) ||
            std::ranges::any_of(spec().packages, [](const Written& package) {
                return !matches_any_glob(package.text, "*=*:* *") || contains(package.text, ">");
            });
        if (lacks_versions && !given_.last_commit.empty()) {
            draft_.as_of = {given_.last_commit, "the last commit, since some packages have no version"};
        }
    }

    void find_need_of_nvcc() {
        draft_.nvcc = given_.cuda_source.empty() ? "" : "the project has " + given_.cuda_source;
        if (const std::vector<Clue> clues = clues_for(spec(), "nvcc"); draft_.nvcc.empty() && !clues.empty()) {
            draft_.nvcc = clues.front().origin;
        }
        if (specs_.empty() && !given_.cuda.empty() && draft_.nvcc.empty()) {
            draft_.nvcc = "--cuda";
        }
    }

    void choose_toolchain() {
        if (!contains(draft_.cuda.value, ".") && given_.cuda.empty() && agree(draft_.cuda.value, usual_cuda)) {
            draft_.cuda = {usual_cuda, "a guess: no file names one"};
        }
        const std::optional<HostCompilers> accepted = host_compilers_for(Version(draft_.cuda.value).release());
        const Choice stated = weigh_clues(specs_, "compiler", draft_.contradictions);
        if (!stated.value.empty() && accepted && Version(stated.value).number(0) > accepted->newest_gcc) {
            draft_.contradictions.push_back(
                fmt::format("{} is too new for the nvcc of CUDA {}", stated.reason, draft_.cuda.value));
        } else if (!stated.value.empty()) {
            draft_.compiler = stated;
        }
        constexpr std::uint64_t oldest_packaged_gcc = 7;
        if (accepted && accepted->newest_gcc < oldest_packaged_gcc) {
            draft_.compiler = {
                "host", fmt::format("this nvcc needs gcc {} or older, which conda-forge lacks", accepted->newest_gcc)};
            draft_.advice.push_back(draft_.compiler.reason + "; put one on PATH");
        } else if (accepted && draft_.compiler.value.empty()) {
            draft_.compiler = {std::to_string(accepted->preferred_gcc), "the newest that this nvcc works with"};
        }
    }

    void drop_other_cudas_wheels() {
        const std::string own = "-cu" + draft_.cuda.value.substr(0, draft_.cuda.value.find('.'));
        const auto is_other = [&](const std::string& line) {
            const std::string name = PipRequirement(line).name;
            return !draft_.cuda.value.empty() && matches_glob(name, "nvidia-*-cu??") && !name.ends_with(own);
        };
        if (std::erase_if(spec().all_pip, is_other) > 0) {
            spec().pip = spec().all_pip;
            spec().leave_out("NVIDIA's wheels for another CUDA than " + draft_.cuda.value);
        }
        for (const std::string& line : spec().all_pip) {
            if (const PipRequirement wanted(line); !wanted.local.empty() &&
                                                   !matches_any_glob(wanted.name, "torch:torchvision:torchaudio") &&
                                                   !spec().has_pip_line("--find-links *")) {
                draft_.advice.push_back(
                    fmt::format("PyPI has no {}; add the --find-links or index that its project names", line));
            }
        }
    }

    // A name comes from the first channel that has it. PyTorch's builds are the ones meant, and NVIDIA's channel has
    // all of the toolkit under the names that the pin takes from conda-forge.
    void arrange_channels() {
        Strings& channels = spec().channels;
        for (const std::string& channel : channels) {
            if (is_web_address(channel)) {
                draft_.advice.push_back(
                    channel + " stays an address, which no mirror replaces; if it is a public channel, write its name");
            }
        }
        if (!has(channels, "conda-forge")) {
            channels.emplace_back("conda-forge");
        }
        std::ranges::stable_sort(channels, {}, [](const std::string& name) {
            return name == "pytorch" ? 0 : name == "nvidia" ? 2 : 1;
        });
    }

    const std::vector<Spec>& specs_;
    const Circumstances& given_;
    Draft draft_;
    std::optional<Wanted> framework_;
};

} // namespace

Draft infer_manifest(const std::vector<Spec>& specs, const Circumstances& given) {
    return Inference(specs, given).run();
}

} // namespace envrun
