#include "host/cache.hpp"

#include "support/error.hpp"

namespace envrun {

void Cache::open_for_writing() const {
    try {
        for (const Path& folder : {bundles(), environments(), plans(), indexes(), locks(), scratch()}) {
            make_folders(folder);
        }
        File::create_temporary(scratch());
    } catch (const Error& error) {
        throw error.within("cannot write to the cache", "set ENVRUN_CACHE to a folder that you can write to");
    }
    const auto long_ago = fs::file_time_type::clock::now() - std::chrono::days(2);
    for (const std::string& name : list_folder(scratch())) {
        std::error_code failure;
        if (fs::last_write_time(scratch() / name, failure) < long_ago && !failure) {
            fs::remove_all(scratch() / name, failure);
        }
    }
}

} // namespace envrun
