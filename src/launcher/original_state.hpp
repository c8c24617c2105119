#pragma once

#include "support/process.hpp"

// A job carries what envrun changed, so that `envrun --host` and a nested envrun can undo it.
namespace envrun {

void record_original_state(Variables& job, const Variables& original);

// Variables that envrun never touched keep their present values.
Variables original_state(Variables current);

} // namespace envrun
