#pragma once

namespace envrun {

// While one exists, Ctrl-C and termination requests only set a flag, so that half-done work is unwound and
// removed. Its destructor then lets the signal take its course.
class InterruptScope {
public:
    InterruptScope();
    InterruptScope(const InterruptScope&) = delete;
    InterruptScope& operator=(const InterruptScope&) = delete;
    ~InterruptScope();
};

// Throws once a signal has arrived. Long loops call it.
void stop_if_interrupted();

} // namespace envrun
