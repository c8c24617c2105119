# tiny-cuda-nn (github.com/NVlabs/tiny-cuda-nn): envrun cmake -B build, then envrun cmake --build build.
cuda:
  version: 12.4
  components: [nvcc, cudart, nvrtc]
compiler: gcc 11
packages: [cmake<4, make]     # its dependencies ask for a CMake policy that 4 has dropped
cuda-archs: [sm_86]
