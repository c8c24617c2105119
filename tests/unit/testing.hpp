#pragma once

#include "support/error.hpp"
#include "support/files.hpp"

#include <doctest/doctest.h>
#include <ostream>

namespace envrun {

// All three parts of the error that `work` throws; empty if it throws none.
template <class Work> std::string failure_of(const Work& work) {
    try {
        work();
    } catch (const Error& error) {
        return std::string(error.what()) + " | " + error.cause() + " | " + error.hint();
    }
    return {};
}

inline void put_file(const Path& path, std::string_view text) {
    make_folders(path.parent_path());
    write_new_file(path, text, mode_executable);
}

} // namespace envrun

#define CHECK_HAS(text, part) CHECK_MESSAGE(contains(text, part), std::string(text))
