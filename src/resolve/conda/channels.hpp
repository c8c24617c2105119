#pragma once

#include "host/settings.hpp"

namespace envrun {

// Where this machine finds conda channels: ENVRUN_CONDA_MIRROR, else the user's conda set-up, else the
// public mirror. It looks only when first asked.
class ChannelAddresses {
public:
    ChannelAddresses(const Settings& settings, const Variables& variables)
        : settings_(settings), variables_(variables) {}

    // Of the folder that holds linux-64/ and noarch/.
    std::string address_of(const std::string& channel);

private:
    std::string find(const std::string& channel);

    const Settings& settings_;
    const Variables& variables_;
    std::map<std::string, std::string> found_;
};

} // namespace envrun
