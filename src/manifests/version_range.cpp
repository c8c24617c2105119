#include "manifests/version_range.hpp"

#include "support/error.hpp"
#include "support/text.hpp"

#include <fmt/format.h>
#include <regex>

namespace envrun {
namespace {

using Test = std::function<bool(const Version&)>;

// By default GCC's library backtracks without end on such as a*+*+; Microsoft's gives up by itself.
#ifdef __GLIBCXX__
constexpr auto expression_options = std::regex::icase | std::regex_constants::__polynomial;
#else
constexpr auto expression_options = std::regex::icase;
#endif

bool is_regular_expression(std::string_view text) { return text.starts_with('^') && text.ends_with('$'); }

Test text_test(std::string_view pattern) {
    return [matches = text_matcher(pattern)](const Version& version) { return matches(version.text()); };
}

Test comparison(std::string_view sign, const Version& bound, bool has_star) {
    if (sign == "=" || (has_star && (sign.empty() || sign == "=="))) {
        return [bound](const Version& version) { return version.starts_with(bound); };
    }
    if (sign == "!=" && has_star) {
        return [bound](const Version& version) { return !version.starts_with(bound); };
    }
    if (const std::size_t last = bound.text().find_last_of("._-", bound.text().size() - 2);
        sign == "~=" && last != std::string::npos) {
        const Version series(head(bound.text(), last));
        return [bound, series](const Version& version) { return version >= bound && version.starts_with(series); };
    }
    if (!has(Strings{"", "==", "!=", "<", "<=", ">", ">="}, sign)) {
        throw Error(fmt::format("`{}{}` is not a version comparison", sign, bound.text()));
    }
    const bool below = sign.starts_with('<') || sign == "!=";
    const bool above = sign.starts_with('>') || sign == "!=";
    const bool equal = sign.empty() || (sign.ends_with('=') && sign != "!=");
    return [=](const Version& version) {
        const auto order = version <=> bound;
        return (below && std::is_lt(order)) || (equal && std::is_eq(order)) || (above && std::is_gt(order));
    };
}

Test parse_clause(std::string_view clause) {
    const std::string_view sign = head(clause, clause.find_first_not_of("<>=!~"));
    std::string_view literal = tail(clause, sign.size());
    const bool has_star = literal.ends_with('*');
    if (has_star) {
        literal = head(literal, literal.find_last_not_of(".*") + 1);
    }
    const bool is_equality = sign.empty() || sign == "=" || sign == "==";
    if (has_star && literal.empty() && !contains(clause, ".") && (is_equality || sign == ">=")) {
        return [](const Version&) { return true; };
    }
    const bool is_text =
        contains(head(clause, clause.find_last_not_of('*')), "*") || (has_star && matches_any_glob(literal, "*!:*+"));
    if (is_text && (is_equality || sign == "!=")) {
        const Test matches = text_test(tail(clause, sign.size()));
        return is_equality ? matches : std::not_fn(matches);
    }
    return comparison(sign, Version(literal), has_star);
}

// Recursive descent: `|` binds more loosely than `,`, and parentheses group.
class RangeParser {
public:
    explicit RangeParser(std::string_view text) : rest_(text) {}

    Test parse() {
        Test test = parse_list('|');
        if (!rest_.empty()) {
            throw Error("its parentheses do not match");
        }
        return test;
    }

private:
    bool take(char sign) {
        const bool found = rest_.starts_with(sign);
        rest_.remove_prefix(found ? 1 : 0);
        return found;
    }

    Test parse_list(char separator) {
        std::vector<Test> tests;
        do {
            tests.push_back(separator == '|' ? parse_list(',') : parse_operand());
        } while (take(separator));
        if (tests.size() == 1) {
            return std::move(tests.front());
        }
        return [tests = std::move(tests), separator](const Version& version) {
            const auto passes = [&](const Test& test) { return test(version); };
            return separator == '|' ? std::ranges::any_of(tests, passes) : std::ranges::all_of(tests, passes);
        };
    }

    Test parse_operand() {
        if (take('(')) {
            Test inner = parse_list('|');
            if (!take(')')) {
                throw Error("its parentheses do not match");
            }
            return inner;
        }
        const std::string_view clause =
            head(rest_, rest_.starts_with('^') ? expression_length() : rest_.find_first_of(",|)"));
        rest_.remove_prefix(clause.size());
        return is_regular_expression(clause) ? text_test(clause) : parse_clause(clause);
    }

    // As in ^1$|2$, where no version could stand after the bar.
    static bool continues_expression(std::string_view after) {
        const std::string_view next = head(tail(after, 1), tail(after, 1).find_first_of(",|"));
        return after.starts_with('|') && !contains(next, "^") && contains(next, "$");
    }

    // It ends at the first $ outside its parentheses.
    [[nodiscard]] std::size_t expression_length() const {
        int depth = 0;
        for (std::size_t at = 0; at < rest_.size(); at += rest_[at] == '\\' ? 2U : 1U) {
            depth += rest_[at] == '(' ? 1 : rest_[at] == ')' ? -1 : 0;
            if (rest_[at] == '$' && depth == 0 && !continues_expression(tail(rest_, at + 1))) {
                return at + 1;
            }
        }
        return rest_.size();
    }

    std::string_view rest_;
};

} // namespace

VersionRange::VersionRange(std::string_view text) {
    constexpr std::size_t longest = 2048;
    if (text.size() > longest) {
        throw Error(fmt::format("the version is longer than {} characters", longest));
    }
    test_ = RangeParser(replace_all(text, " ", "")).parse();
}

std::function<bool(const std::string&)> text_matcher(std::string_view pattern) {
    if (!is_regular_expression(pattern)) {
        return [glob = lower_case(pattern)](const std::string& text) {
            // No field has a question mark, which here stands for itself.
            return glob == "*" || (!contains(glob, "?") && matches_glob(lower_case(text), glob));
        };
    }
    // The standard library overflows on a long number, and on a long expression.
    constexpr std::size_t longest_expression = 200;
    if (pattern.size() > longest_expression ||
        std::regex_search(pattern.begin(), pattern.end(), std::regex(R"(\\[0-9]|\(\?[=!]|\{([0-9]*,)?[0-9]{4})"))) {
        throw Error(fmt::format("`{}` is too long, or has a back-reference, a look-ahead or a count above 999",
                                head(pattern, longest_expression)));
    }
    try {
        return [expression = std::regex(pattern.begin(), pattern.end(), expression_options)](const std::string& text) {
            return std::regex_search(text, expression);
        };
    } catch (const std::regex_error& error) {
        throw Error(fmt::format("`{}` is not a regular expression", pattern), error.what());
    }
}

} // namespace envrun
