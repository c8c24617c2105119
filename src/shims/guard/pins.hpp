#pragma once

#include "shims/families.hpp"
#include "shims/guard/system.hpp"

// The environment that this copy of the guard belongs to. Its files are read on first use, so a program
// that loads no GPU library pays for none of it.
namespace envrun::guard {

// These copy what is needed, since programs are free to overwrite both later.
void remember_program();
void remember_variables(char** variables);

std::string_view environment_root();
// The pinned release, such as "12.4", of "cuda" or "cudnn"; nothing when it is left to the host.
std::string_view pinned_release(std::string_view product);
bool is_in_layer(std::string_view real_path);
bool has_pins_on_library_path();
bool governs(Family family);
bool host_copy_is_allowed(std::string_view file_name);
// Sets `into` to where the environment keeps this library, or would keep it, and says whether it does.
bool find_pinned(std::string_view file_name, Text& into);
// The real path of the running program, with a NUL after it.
std::string_view own_program();
// What $ORIGIN is to it.
std::string_view program_origin();
// Whether the loader was only asked for its libraries, as by ldd.
bool is_only_listed();

} // namespace envrun::guard
