#include "importers/selectors.hpp"

#include "support/error.hpp"
#include "support/text.hpp"

#include <fmt/format.h>

namespace envrun {
namespace {

constexpr std::string_view other_machines =
    "linux32:win32:osx:osx64:arm64:aarch64:armv6l:armv7l:ppc64:ppc64le:s390x:riscv64:emscripten:wasi:wasm32";

class Selector {
public:
    Selector(std::string_view text, std::string_view platform)
        : text_(text), own_words_(platform == "win-64" ? "win:win64" : "linux:linux64:unix"),
          words_(words(replace_all(replace_all(text, "(", " ( "), ")", " ) "))) {}

    bool evaluate() {
        constexpr std::size_t most_words = 200;
        const bool holds = words_.size() <= most_words && any();
        require(next_ == words_.size());
        return holds;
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

    bool any() {
        const bool first = all();
        return take("or") ? any() || first : first;
    }

    bool all() {
        const bool first = one();
        return take("and") ? all() && first : first;
    }

    bool one() {
        if (take("not")) {
            return !one();
        }
        if (take("(")) {
            const bool inner = any();
            require(take(")"));
            return inner;
        }
        const std::string word = next_ < words_.size() ? words_[next_++] : "";
        const bool is_of_both = matches_any_glob(word, "x86:x86_64:x64");
        require(is_of_both || matches_any_glob(word, "linux:linux64:unix:win:win64") ||
                matches_any_glob(word, other_machines));
        return is_of_both || matches_any_glob(word, own_words_);
    }

    std::string_view text_;
    std::string_view own_words_;
    Strings words_;
    std::size_t next_ = 0;
};

std::string_view selector_in(std::string_view line) {
    for (std::size_t at = std::min(line.find(" #"), line.find("\t#")); at != std::string_view::npos;) {
        at = line.find('#', at);
        if (const std::string_view comment = trim(tail(tail(line, at), 1));
            comment.starts_with('[') && contains(comment, "]")) {
            return trim(tail(head(comment, comment.find(']')), 1));
        }
        at = line.find('#', at + 1);
    }
    return {};
}

// The items of a list may stand as far left as its key.
std::size_t depth_of(std::string_view line) {
    return 2 * line.find_first_not_of(' ') + (trim(line).starts_with('-') ? 1 : 0);
}

} // namespace

bool selects(std::string_view expression, std::string_view platform) {
    return Selector(expression, platform).evaluate();
}

std::string lines_for(std::string_view platform, const Strings& lines, Strings& unread) {
    std::string text;
    std::size_t blanked_depth = SIZE_MAX;
    for (std::size_t i = 0; i < lines.size(); ++i, text += '\n') {
        const std::string_view content = trim(lines[i]);
        if (content.empty() || content.starts_with('#') || depth_of(lines[i]) > blanked_depth) {
            continue;
        }
        blanked_depth = SIZE_MAX;
        try {
            if (const std::string_view selector = selector_in(lines[i]);
                !selector.empty() && !selects(selector, platform)) {
                // In a list in brackets, nothing stands under an item.
                blanked_depth = content.starts_with('-') || contains(replace_all(content, "\t", " "), ": ")
                                    ? depth_of(lines[i])
                                    : SIZE_MAX - 1;
            }
        } catch (const Error&) {
            unread.push_back(std::to_string(i + 1));
        }
        text += blanked_depth == SIZE_MAX ? lines[i] : "";
    }
    return text;
}

} // namespace envrun
