#include "importers/selectors.hpp"

#include "support/error.hpp"
#include "support/text.hpp"

#include <fmt/format.h>

namespace envrun {
namespace {

// A bit for each platform.
constexpr unsigned for_linux = 1;
constexpr unsigned for_windows = 2;
constexpr unsigned for_both = for_linux | for_windows;

class Selector {
public:
    explicit Selector(std::string_view text)
        : text_(text), words_(words(replace_all(replace_all(text, "(", " ( "), ")", " ) "))) {}

    unsigned evaluate() {
        constexpr std::size_t most_words = 200;
        const unsigned platforms = words_.size() <= most_words ? any() : 0;
        require(next_ == words_.size());
        return platforms;
    }

private:
    void require(bool is_readable) const {
        if (!is_readable) {
            throw Error(fmt::format("envrun cannot read the selector `{}`", head(text_, 100)));
        }
    }

    bool take(std::string_view word) {
        const bool is_next = next_ < words_.size() && words_[next_] == word;
        next_ += is_next ? 1 : 0;
        return is_next;
    }

    unsigned any() {
        const unsigned first = all();
        return take("or") ? first | any() : first;
    }

    unsigned all() {
        const unsigned first = one();
        return take("and") ? first & all() : first;
    }

    unsigned one() {
        if (take("not")) {
            return for_both & ~one();
        }
        if (take("(")) {
            const unsigned inner = any();
            require(take(")"));
            return inner;
        }
        const std::string word = next_ < words_.size() ? words_[next_++] : "";
        require(matches_any_glob(
            word, "linux*:unix:win*:osx*:x86*:x64:arm*:aarch64:ppc*:s390x:riscv64:emscripten:wasi:wasm32"));
        return matches_any_glob(word, "linux:linux64:unix") ? for_linux
               : matches_any_glob(word, "win:win64")        ? for_windows
               : matches_any_glob(word, "x86:x86_64:x64")   ? for_both
                                                            : 0;
    }

    std::string_view text_;
    Strings words_;
    std::size_t next_ = 0;
};

} // namespace

std::optional<std::string> platform_selected_by(std::string_view expression) {
    const unsigned platforms = expression.empty() ? for_both : Selector(expression).evaluate();
    if (platforms == 0) {
        return std::nullopt;
    }
    return platforms == for_both ? "" : platforms == for_linux ? "linux-64" : "win-64";
}

std::string_view selector_in(std::string_view line) {
    const std::string_view comment = trim(tail(tail(line, line.find(" #")), 2));
    return comment.starts_with('[') && contains(comment, "]") ? trim(tail(head(comment, comment.find(']')), 1)) : "";
}

} // namespace envrun
