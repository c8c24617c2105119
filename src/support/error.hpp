#pragma once

#include <stdexcept>
#include <string>

namespace envrun {

inline constexpr int status_failed = 125;
inline constexpr int status_not_executable = 126;
inline constexpr int status_not_found = 127;

// Says what failed, why, and what to do next.
class Error : public std::runtime_error {
public:
    // For the callers that have another way after one kind of failure.
    enum class Kind { other, unserved, unsatisfiable, unreadable };

    explicit Error(const std::string& what, std::string cause = {}, std::string hint = {}, int status = status_failed)
        : std::runtime_error(what), cause_(std::move(cause)), hint_(std::move(hint)), status_(status) {}

    [[nodiscard]] const std::string& cause() const { return cause_; }
    [[nodiscard]] const std::string& hint() const { return hint_; }
    [[nodiscard]] int status() const { return status_; }

    [[nodiscard]] Kind kind() const { return kind_; }
    [[nodiscard]] Error of_kind(Kind kind) const {
        Error copy = *this;
        copy.kind_ = kind;
        return copy;
    }

    // This error as the cause of a larger failure. Its own hint, if it has one, is the better informed.
    [[nodiscard]] Error within(const std::string& what, const std::string& hint = {}) const {
        return Error(what, cause_.empty() ? this->what() : this->what() + (": " + cause_), hint_.empty() ? hint : hint_,
                     status_);
    }

private:
    std::string cause_;
    std::string hint_;
    int status_;
    Kind kind_ = Kind::other;
};

} // namespace envrun
