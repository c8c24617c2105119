// Prints the CUDA that it was built with and the cuDNN that it loaded. It needs no GPU.

#include <cstdio>
#include <cudnn.h>
#include <dlfcn.h>

__global__ void twice(float* values) { values[threadIdx.x] *= 2; }

int main() {
    int version[3] = {};
    cudnnGetProperty(MAJOR_VERSION, &version[0]);
    cudnnGetProperty(MINOR_VERSION, &version[1]);
    cudnnGetProperty(PATCH_LEVEL, &version[2]);
    Dl_info library{};
    dladdr(dlsym(RTLD_NEXT, "cudnnGetVersion"), &library);
    std::printf("CUDA %d.%d, gcc %d, cuDNN %d.%d.%d from %s\n", CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10,
                __GNUC__, version[0], version[1], version[2], library.dli_fname);
}
