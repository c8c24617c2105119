#pragma once

#include "support/process.hpp"

// Where a machine keeps CUDA, and where a program finds it without envrun.
namespace envrun {

struct Place {
    Path path;
    // What leads there: "LD_LIBRARY_PATH", "System32", "CUDA_HOME"; empty for a usual place that nothing names.
    std::string way;
};

// The entries of LD_LIBRARY_PATH, as the loader reads them; none on Windows.
Strings library_path_folders(const Variables& variables);

// Every GPU library that can be had by its bare name, the driver's too. The first of each name wins.
std::vector<Place> gpu_libraries_in_search_order(const Variables& variables);

// The folders in which installers and people put a toolkit, and those in which they put a cuDNN alone.
std::vector<Path> usual_toolkit_places(const Variables& variables);
std::vector<Path> usual_cudnn_folders(const Variables& variables);

// The roots of toolkits, each once for each way to it: PATH in its order, the variables, then the usual places.
std::vector<Place> toolkit_roots(const Variables& variables);

// The GPU libraries in one folder.
void add_gpu_libraries(const Path& folder, const std::string& way, std::vector<Place>& found);

// The existing paths that match; `*` may stand in any part.
std::vector<Path> paths_matching(const Path& start, std::string_view pattern);

} // namespace envrun
