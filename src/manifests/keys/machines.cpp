#include "manifests/keys/keys.hpp"

#include "manifests/version.hpp"

#include <fmt/format.h>

namespace envrun::keys {

const Strings& known_platforms() {
    static const Strings platforms{"linux-64", "win-64"};
    return platforms;
}

void read_platforms(const Yaml& list, Manifest& manifest) {
    for (const Yaml& item : list.items()) {
        if (!has(known_platforms(), lower_case(item.text()))) {
            reject_choice(item, "platform", known_platforms());
        }
        manifest.platforms.push_back(lower_case(item.text()));
    }
}

void read_glibc(const Yaml& value, Manifest& manifest) {
    const std::string text = value.text();
    if (!is_dotted_number(text) || !text.starts_with("2.") || Version(text) < Version("2.12")) {
        value.reject(fmt::format("`{}` is not a glibc version that packages are built for", text),
                     "write a version such as 2.17, 2.28 or 2.34; `ldd --version` shows a machine's");
    }
    manifest.glibc = {text, value.line()};
}

void read_cuda_archs(const Yaml& list, Manifest& manifest) {
    manifest.cuda_archs_line = list.line();
    for (const Yaml& item : list.items()) {
        for (const std::string& word : words(item.text(), " ;,")) {
            if (!CudaArch::parse(word)) {
                item.reject(fmt::format("`{}` is not a GPU architecture", word), "write it as sm_86 or 8.6");
            }
            manifest.job.cuda_archs.push_back(word);
        }
    }
}

} // namespace envrun::keys
