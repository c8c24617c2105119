# What `envrun doctor --log` knows. Each rule has:
#   lines     Patterns, of which one line of the log must hold one. * is any text, ? any byte, and case does not count.
#             A pattern that ends in \n ends its line.
#             They rest on codes and identifiers where a system would translate the words around them.
#   with      Likewise; one must be somewhere in the log too.
#   also      Likewise, as a second condition.
#   unless    Likewise; none may be.
#   explains  The kinds that follow from this one, and are left out when it is found.

# The wrong library was loaded.

older-cuda-library-first:
  lines: [": __nvJitLink", "symbol __nvJitLink", "cublasLt*version libcublasLt.so", "libcublas.so*undefined symbol", "libcusparse.so*undefined symbol", "version libcudart.so.1*not defined", "undefined symbol: cuda*version libcudart.so"]
  explains: [undefined-symbol]
  cause: Libraries of two CUDA releases met in one process. As a rule an older toolkit on LD_LIBRARY_PATH has won over the one in the wheels.
  fix: Take the toolkit out of LD_LIBRARY_PATH, or run under envrun. `envrun trace` shows which files load.
cudnn-parts-mixed:
  lines: ["libcudnn_*version libcudnn_*not defined", "libcudnn_*undefined symbol", "undefined symbol*version libcudnn_", CUDNN_STATUS_SUBLIBRARY_VERSION_MISMATCH, CUDNN_STATUS_VERSION_MISMATCH]
  explains: [undefined-symbol, cudnn-not-found, cudnn-failed, cudnn-no-algorithm]
  cause: cuDNN's parts came from two installations, such as the system's and a wheel's.
  fix: Leave one cuDNN on the library path, or pin `cudnn`. `envrun doctor` lists them.
cudnn-version-differs:
  lines: ["cuDNN version incompatibility", "cuDNN version mismatch", "Loaded runtime CuDNN library*but source was compiled with"]
  explains: [cudnn-failed, cudnn-no-algorithm]
  cause: The cuDNN that was loaded is not the one that the framework was built for.
  fix: Pin `cudnn` to the version that it was compiled with, or take the other cuDNN off the library path.
cudnn-not-found:
  lines: ["libcudnn*.so.?: cannot open shared object", "libcudnn.so: cannot open shared object", "Could not load library libcudnn*rror: libcudnn", "Could not load dynamic library 'libcudnn", "Could not load dynamic library 'cudnn64", "Could not locate cudnn", "Unable to load any of {libcudnn", "cudnn64_*.dll*not found", "Could not find 'cudnn64", CUDNN_STATUS_SUBLIBRARY_LOADING_FAILED]
  explains: [cudnn-failed]
  cause: No cuDNN of the major version in that name is on the library path. Another major version does not serve.
  fix: Pin `cudnn` to that major version.
cuda-library-not-found:
  lines: ["libcudart.so*: cannot open shared", "libcublas*: cannot open shared", "libcufft*: cannot open shared", "libcurand*: cannot open shared", "libcusolver*: cannot open shared", "libcusparse.so*: cannot open shared", "libnvrtc*: cannot open shared", "libnvJitLink*: cannot open shared", "libcupti*: cannot open shared", "libnpp*: cannot open shared", "libnvToolsExt*: cannot open shared", "Could not load dynamic library 'libcudart", "Could not load dynamic library 'libcublas", "Could not load dynamic library 'libcusolver", "Could not load dynamic library 'cudart64", "Could not load dynamic library 'cublas64", "Could not load dynamic library 'cusolver64", "Library cublas64_*not found", "Library libcublas*not found", "Could not find 'cudart64", "failed to open libnvrtc-builtins", "failed to open nvrtc-builtins"]
  cause: The program was built for the CUDA release in that library's name, and that release is not on the library path.
  fix: Pin `cuda` to that release, or install a build of the program for the CUDA that you have.
add-on-library-not-found:
  lines: ["libnccl.so*: cannot open shared", "libcusparseLt.so*: cannot open shared", "libnvshmem_host.so*: cannot open shared"]
  cause: The program needs a library of NVIDIA's that is no part of the toolkit. A framework's wheel gets it from another wheel, which is missing here.
  fix: Install the framework again with its dependencies, or add `nccl`, `cusparselt` or `libnvshmem3` to `packages`.
no-bare-libcuda:
  lines: ["libcuda.so: cannot open shared"]
  cause: A library opens the driver as libcuda.so, and this machine has it only as libcuda.so.1, or in a folder that is not searched, as under WSL.
  fix: Put a folder with a link of that name on LD_LIBRARY_PATH; under WSL, /usr/lib/wsl/lib has one.
conda-libraries-in-host-program:
  lines: ["OpenSSL version mismatch. Built against", "libtinfo.so*no version information available"]
  cause: A program of the host got a conda environment's libraries, because its whole lib folder is on LD_LIBRARY_PATH.
  fix: Take that folder out of LD_LIBRARY_PATH. envrun puts only the GPU libraries there.
old-libstdc++:
  lines: ["libstdc++.so*GLIBCXX_3.4.", "libstdc++.so*CXXABI_1."]
  unless: ["undefined reference"]
  explains: [undefined-symbol]
  cause: The code was built with a newer g++ than the libstdc++ that was loaded, which is often a conda environment's.
  fix: Pin `compiler` and `python` together, or update that libstdc++.
old-glibc:
  lines: ["libc.so.6: version*GLIBC_2.", "libm.so.6: version*GLIBC_2."]
  cause: The program was built for a newer glibc than this machine has.
  fix: Write this machine's version as `glibc` in the manifest, or build the program here.
user-site-packages:
  lines: ["/.local/lib/python*/site-packages/"]
  with: ["/envs/*/site-packages/"]
  also: [ImportError, "undefined symbol", "has no attribute", "binary incompatibility"]
  unless: ["out of memory"]
  cause: Packages from ~/.local and from a conda environment are mixed in one Python, and those in ~/.local come first.
  fix: Set PYTHONNOUSERSITE=1, or pin `python`.
nccl-mixed:
  lines: ["undefined symbol: nccl", "未定义*: nccl", "未定义*：nccl"]
  explains: [undefined-symbol]
  cause: The NCCL that was loaded is older than the framework needs. The wheels for two CUDA versions overwrite each other's, and one on LD_LIBRARY_PATH wins over both.
  fix: Uninstall every nvidia-nccl wheel and install the framework again, or put it under the manifest's `pip`.
mkl-too-new:
  lines: [iJIT_NotifyEvent, iJIT_IsProfilingActive]
  explains: [undefined-symbol]
  cause: This PyTorch needs a function that MKL and intel-openmp dropped in 2024.1.
  fix: Add `mkl<2024.1` to `packages`.
stale-jit-cache:
  lines: ["torch_extensions/*undefined symbol"]
  explains: [undefined-symbol, extension-for-another-torch]
  cause: An extension in PyTorch's build cache does not fit the libraries that are loaded now; environments share that cache.
  fix: Delete that folder. envrun keeps one for each lock.
extension-for-another-torch:
  lines: ["undefined symbol: _ZN?c10", "undefined symbol: _ZNK?c10", "undefined symbol: _ZN?at", "undefined symbol: _ZNK?at", "undefined symbol: _ZN?torch", "undefined symbol: _ZN?caffe2", "libtorch_cuda_c*.so: cannot open shared"]
  explains: [undefined-symbol]
  cause: The extension was built for another version or build of PyTorch than the installed one.
  fix: Build it again from source against this PyTorch, as envrun does for sources under `pip`.
undefined-symbol:
  lines: ["undefined symbol: cuda", "undefined symbol: cudnn", "undefined symbol: cublas", "undefined symbol: cufft", "undefined symbol: curand", "undefined symbol: cusolver", "undefined symbol: cusparse", "undefined symbol: cupti", "undefined symbol: cuCtx", "undefined symbol: cuDevice", "undefined symbol: cuGet", "undefined symbol: cuInit", "undefined symbol: cuLaunch", "undefined symbol: cuLibrary", "undefined symbol: cuMem", "undefined symbol: cuModule", "undefined symbol: cuStream", "undefined symbol: cuTensor", "undefined symbol: nvrtc", "undefined symbol: nvJit", "undefined symbol: nvjpeg", "undefined symbol: nvml", "undefined symbol: nvtx", "undefined symbol: __cuda"]
  cause: A GPU library lacks a function that its user needs, so it is older than the one that the user was built with, or was not linked.
  fix: "`envrun trace PROGRAM` shows which copy loads; pin the release that the program was built with."

# The driver.

driver-stub:
  lines: ["driver is a stub library", CUDA_ERROR_STUB_LIBRARY, cudaErrorStubLibrary, "cuInit*UNKNOWN_CUDA_ERROR", "cuInit*UNKNOWN ERROR (34)"]
  cause: The toolkit's stub for linking was loaded in place of the driver.
  fix: Take the `stubs` folder out of LD_LIBRARY_PATH and out of the program's RPATH.
driver-library-hidden:
  lines: ["unsupported display driver / cuda driver combination", CUDA_ERROR_SYSTEM_DRIVER_MISMATCH, cudaErrorSystemDriverMismatch, "forward compatibility was attempted", CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE]
  cause: The libcuda that was loaded is not of the kernel module's version. Either a cuda-compat folder hides the real one, or the driver was updated with no reboot.
  fix: Take the `compat` folder off the library path, or reboot. `envrun doctor` tells which.
driver-updated:
  lines: ["Driver/library version mismatch", NVML_ERROR_LIB_RM_VERSION_MISMATCH, "kernel version*does not match DSO version", "NVRM: API mismatch"]
  explains: [driver-library-hidden]
  cause: The driver's libraries were updated while its old kernel module is still loaded.
  fix: Reboot.
driver-too-old:
  lines: ["driver version is insufficient for CUDA runtime", cudaErrorInsufficientDriver, "NVIDIA driver on your system is too old", cudaErrorCallRequiresNewerDriver, "unsatisfied condition: cuda>="]
  cause: The driver is older than this CUDA release needs, or the program sees no driver at all.
  fix: Update the driver, or pin the `cuda` that `envrun doctor` names.
no-driver:
  lines: ["Found no NVIDIA driver", "libcuda.so.1: cannot open shared", "couldn't communicate with the NVIDIA driver", "Could not load dynamic library 'nvcuda.dll", "libnvidia-ml.so.1: cannot open shared"]
  explains: [no-gpu, driver-too-old]
  cause: The NVIDIA driver is not installed or not running here, or the container was not given it.
  fix: Install the driver, start the container with --gpus all, or run on a node that has a GPU.
no-gpu:
  lines: ["no CUDA-capable device is detected", CUDA_ERROR_NO_DEVICE, cudaErrorNoDevice, "No CUDA GPUs are available"]
  cause: The driver shows this process no GPU.
  fix: Check CUDA_VISIBLE_DEVICES, and that the scheduler or container has given it one.
no-such-gpu:
  lines: ["invalid device ordinal", cudaErrorInvalidDevice]
  unless: [cudaErrorInvalidDeviceFunction, cudaErrorInvalidDevicePointer]
  cause: The program asked for a GPU by a number beyond those that it can see. They are numbered from 0 after CUDA_VISIBLE_DEVICES is applied.
  fix: Ask for fewer GPUs, or change CUDA_VISIBLE_DEVICES.
fabric-manager:
  lines: ["system not yet initialized", CUDA_ERROR_SYSTEM_NOT_READY]
  cause: These GPUs are joined by NVSwitch, whose service is not running.
  fix: Start nvidia-fabricmanager, in the driver's own version.
no-libcuda-to-link:
  lines: ["ld: * -lcuda: ", "cannot find -lcuda\n", "找不到 -lcuda\n", "libcuda.so cannot found"]
  cause: The linker needs libcuda.so, and the driver comes only as libcuda.so.1.
  fix: Put the toolkit's lib64/stubs on LIBRARY_PATH, not on LD_LIBRARY_PATH. envrun does.
ptx-too-new:
  lines: ["PTX was compiled with an unsupported toolchain", CUDA_ERROR_UNSUPPORTED_PTX_VERSION, cudaErrorUnsupportedPtxVersion]
  cause: The program has no native code for this GPU, and its PTX is from a newer CUDA than the driver.
  fix: Compile for this GPU's architecture (`cuda-archs`), pin a `cuda` no newer than the driver's, or update the driver.
no-code-for-gpu:
  lines: ["no kernel image is available", cudaErrorNoKernelImageForDevice, CUDA_ERROR_NO_BINARY_FOR_GPU, "sm_* is not compatible with the current PyTorch", "invalid device function", CUBLAS_STATUS_ARCH_MISMATCH, CUDNN_STATUS_ARCH_MISMATCH]
  explains: [cudnn-failed, cudnn-no-algorithm]
  cause: The program or library has no code for this GPU's architecture.
  fix: Build it for this GPU (`cuda-archs`), or install a build whose CUDA covers the GPU. `envrun doctor` names that CUDA.

# Compilers and toolkits.

compiler-too-new:
  lines: ["unsupported GNU version", "unsupported clang version", "is greater than the maximum required version by CUDA"]
  explains: [cmake-cuda-compiler]
  cause: The host compiler is newer than this nvcc accepts. -allow-unsupported-compiler mostly leads to other errors.
  fix: Pin `cuda` and leave `compiler` out; envrun then brings one that it accepts.
gcc-11-with-old-nvcc:
  lines: ["std_function.h*parameter packs not expanded", "std_function.h:435:145"]
  cause: nvcc before 11.6 cannot compile GCC 11's <functional>. On Ubuntu 22.04 it is often the system's 11.5 that is being called.
  fix: "Pin `compiler: gcc 10`, or a later `cuda`."
glibc-math-clash:
  lines: ["exception specification is incompatible*cospi", "exception specification is incompatible*sinpi", "exception specification is incompatible*rsqrt"]
  explains: [cmake-cuda-compiler]
  cause: This glibc declares math functions that CUDA's headers declare otherwise. Another gcc of the machine does not help.
  fix: Pin `compiler`, which has an older glibc's headers of its own.
glibc-types-too-new:
  lines: ["identifier \"_Float32\" is undefined", "identifier \"_Float128\" is undefined", "identifier \"_Float64\" is undefined"]
  explains: [cmake-cuda-compiler]
  cause: The system's gcc and headers are newer than this nvcc understands.
  fix: Pin `cuda` and leave `compiler` out; envrun then brings a compiler and headers that it accepts.
msvc-not-accepted:
  lines: ["unsupported Microsoft Visual Studio version", "STL1002"]
  explains: [cmake-cuda-compiler]
  cause: This MSVC toolset and this nvcc do not go together, whatever year the message names. CUDA before 12.4 ends at 14.39, of Visual Studio 2022 17.9.
  fix: "Pin a later `cuda`, or write `compiler: msvc`; envrun then picks a toolset that fits, or names the one to install."
no-msvc:
  lines: ["Cannot find compiler 'cl.exe'", "Microsoft Visual C++ 14.0 or greater is required", "Error checking compiler version for cl",  "['where', 'cl']", "Failed to check compiler version for cl"]
  cause: MSVC is not installed, or the build was not started from its developer prompt.
  fix: "Write `compiler: msvc`, and build under envrun."
no-visual-studio-integration:
  lines: ["No CUDA toolset found"]
  cause: CMake's Visual Studio generator needs CUDA's integration files, which this Visual Studio lacks.
  fix: Configure with -G Ninja, under envrun.
toolkit-differs-from-torch:
  lines: ["detected CUDA version*mismatches the version that was used to compile", "Installed CUDA version*does not match the version torch was compiled with", "Cuda extensions are being compiled with a version of Cuda that does not match"]
  cause: The nvcc that the build found, through CUDA_HOME, CUDA_PATH or PATH, is not of the CUDA that PyTorch was built with.
  fix: Pin `cuda` to PyTorch's release.
torch-builds-differ:
  lines: ["were compiled with different CUDA", "operator torchvision::nms does not exist"]
  cause: PyTorch and its companion package are of builds that do not belong together.
  fix: Install both from one index, in versions that were released together.
no-toolkit:
  lines: ["CUDA_HOME environment variable is not set", "CUDA_HOME does not exist", "nvcc: not found", "nvcc: command not found", "nvcc：未找到命令", "nvcc: 未找到命令", "No such file or directory: '*nvcc'", "'nvcc' is not recognized", "'nvcc' 不是内部", "No CMAKE_CUDA_COMPILER could be found", "Failed to find nvcc"]
  cause: The build found no nvcc. Frameworks' wheels and conda's cudatoolkit have only the libraries.
  fix: Pin `cuda`, to the framework's release.
cmake-cuda-compiler:
  lines: ["Compiling the CUDA compiler identification source file", "The CUDA compiler identification is unknown"]
  cause: CMake's trial compilation with nvcc failed or found no nvcc. The compiler's own words, near this line or in CMakeFiles, say why.
  fix: "`envrun doctor` checks that nvcc and the host compiler go together."
architecture-unknown:
  lines: ["Unsupported gpu architecture", "Unknown CUDA arch (", "invalid value for --gpu-architecture", "is not defined for option 'gpu-name'", "is not defined for option 'gpu-architecture'"]
  explains: [cmake-cuda-compiler]
  cause: The build asks for a GPU architecture that this toolkit or framework does not know. Either the GPU is newer than it, or the project names one that has been dropped.
  fix: Pin a `cuda` that has the architecture, or name only known ones in `cuda-archs` or the project's own list.
no-architecture-to-build-for:
  lines: ["arch_list[-1] += '+PTX'", "Unknown compute capability. Specify the target compute capabilities"]
  cause: The build looks for a GPU to choose its architecture, and this machine shows none.
  fix: Write `cuda-archs`, or build under envrun, which then names them all.
no-libdevice:
  lines: ["libdevice not found", "Can't find libdevice directory", "Couldn't invoke ptxas", "Couldn't get ptxas version", "Failed to launch ptxas"]
  cause: XLA compiles while it runs, and does not find the toolkit's nvvm/libdevice or ptxas.
  fix: Pin `cuda` with its nvcc; envrun then tells XLA where they are.
no-cudnn-headers:
  lines: ["CUDA found but cudnn is not loaded", "file cudnn.h not found", "libcudnn_ops_infer.so not found", "error: cudnn.h: ", "error: cudnn_version.h: ", "C1083*cudnn_version.h", "错误：cudnn.h", "C1083*cudnn.h", "Could NOT find CUDNN", "cannot find -lcudnn"]
  cause: The build does not find cuDNN's headers or link libraries in the toolkit's folder, or finds those of another major version.
  fix: Pin `cudnn`; envrun merges it into CUDA_HOME. Jittor 1.3 needs 8.
no-toolkit-files:
  lines: ["error: cuda_runtime.h: ", "error: cuda_runtime_api.h: ", "error: cuda.h: ", "error: cusparse.h: ", "error: cublas_v2.h: ", "error: cusolverDn.h: ", "error: cuda_fp16.h: ", "error: nv/target: ", "error: thrust/complex.h: ", "error: crt/host_*.h: ", "错误：cuda_runtime", "C1083*cuda_runtime", "cannot find -lcudart", "找不到 -lcudart", "cannot find -lcublas", "cannot find -lcurand"]
  cause: The toolkit's headers or link libraries are not where the build looks. conda keeps them under targets/ with no lib64, and a runtime-only install has none.
  fix: Pin `cuda`; envrun gives CUDA_HOME the classic layout.
source-for-cudnn-7:
  lines: [CUDNN_CONVOLUTION_FWD_SPECIFY_WORKSPACE_LIMIT, CUDNN_CONVOLUTION_FWD_PREFER_FASTEST, "error*cudnnGetConvolutionForwardAlgorithm", "error*cudnnConvolutionFwdPreference_t"]
  with: [error, 错误]
  cause: The source calls functions that cuDNN 8 removed.
  fix: "Pin `cudnn: 7.6`, with a `cuda` of 10.2 or before."
source-for-old-torch:
  lines: ["THC/THC.h"]
  with: [error, 错误]
  cause: The source uses THC, which PyTorch removed in 1.11.
  fix: Pin torch below 1.11, or port the source to ATen.
source-for-cuda-11:
  lines: ["error: texture is not a template", "identifier \"cudaBindTexture"]
  cause: The source uses texture references, which CUDA 12 removed.
  fix: "Pin `cuda: 11.8`."
cpu-build:
  lines: ["Torch not compiled with CUDA enabled", "Not compiled with GPU support", "Not compiled with CUDA support", "a CUDA-enabled jaxlib is not installed"]
  cause: The installed build is for the CPU alone. A solver may swap in such a build, and an extension becomes one when its build finds no toolkit.
  fix: Install a CUDA build. With `cuda` pinned, envrun locks one or says why it cannot.

# Windows.

no-zlibwapi:
  lines: ["zlibwapi.dll", "Could not load library cudnn_cnn_*Error code 126", "Could not load library cudnn_cnn_*Error code 193"]
  explains: [cudnn-not-found]
  cause: This cuDNN needs a 64-bit zlibwapi.dll, which it does not bring. Error 126 names the DLL that needs the missing one.
  fix: Pin `cudnn`, or add `libzlib-wapi` to `packages`.
dlls-mixed:
  lines: ["WinError 127*cudnn", "WinError 127*cublas", "WinError 127*cusparse", "WinError 127*cusolver", "WinError 127*torch?lib", "WinError 127*torch??lib", "cudnn*Error code 127", "Could not load symbol cudnn*127"]
  explains: [dll-not-found, no-cudnn-headers]
  cause: Two sets of DLLs with the same names met in one process, such as the cuDNN in torch\lib and another, and one lacks a function that the other needs.
  fix: Keep one set, or put the wheels under the manifest's `pip`. `envrun doctor` names the two.
dll-not-found:
  lines: ["DLL load failed", "WinError 126*.dll", "LoadLibrary failed with error 126", "Could not find module*or one of its dependencies"]
  with: [cuda, cudnn, dlib, cv2, cupy, tensorrt, torch]
  unless: ["specified procedure could not be found", Prozedur, procédure, procedimiento, procedimento, procedura, процедур, プロシージャ, 프로시저, "找不到指定的程序", "paging file", "页面文件", "initialization routine failed"]
  cause: A DLL that this module needs was not found. From 3.8 on Python ignores PATH for these, so having CUDA on PATH is not enough.
  fix: Run under envrun with that CUDA pinned, or call os.add_dll_directory first. If it needs no CUDA, install the Visual C++ runtime.
small-paging-file:
  lines: ["WinError 1455"]
  cause: Each process that loads the GPU libraries reserves gigabytes, and the paging file is too small for them all.
  fix: Use fewer data-loader workers, or enlarge the paging file.

# While it runs.

out-of-gpu-memory:
  lines: ["CUDA out of memory", "CUDA error: out of memory", CUDA_ERROR_OUT_OF_MEMORY, cudaErrorMemoryAllocation, "OOM when allocating tensor", CUBLAS_STATUS_ALLOC_FAILED, CUDNN_STATUS_ALLOC_FAILED, "cuda runtime error (2) : out of memory"]
  explains: [cudnn-failed, cudnn-no-algorithm]
  cause: The GPU's memory is full. The installation is not at fault.
  fix: Use a smaller batch, or end the other processes that nvidia-smi shows.
device-assert:
  lines: ["device-side assert triggered", "Assertion `srcIndex < srcSelectDimSize` failed", "Assertion `t >= 0 && t < n_classes` failed"]
  explains: [cudnn-failed]
  cause: A check inside a kernel failed, most often on an index or label that is out of range. The installation is not at fault.
  fix: Run with CUDA_LAUNCH_BLOCKING=1, or on the CPU, to see which call it is.
illegal-address:
  lines: ["an illegal memory access was encountered", CUDA_ERROR_ILLEGAL_ADDRESS]
  explains: [cudnn-failed]
  cause: A kernel used memory that is not its own. The error is reported at some later call.
  fix: Run with CUDA_LAUNCH_BLOCKING=1, or under compute-sanitizer, to find the kernel.
small-shared-memory:
  lines: ["Error while creating shared memory segment", "posix_fallocate failed : No space left", "insufficient shared memory (shm)", "DataLoader*out of shared memory", "workers are out of shared memory"]
  cause: /dev/shm is too small for NCCL or the data loader's workers. A container gets 64 MB by default.
  fix: Start the container with --shm-size or --ipc=host.
cuda-after-fork:
  lines: ["Cannot re-initialize CUDA in forked subprocess"]
  cause: A process that had used CUDA forked, and the child used it too.
  fix: Start workers with the `spawn` method.
cudnn-failed:
  lines: ["Could not create cudnn handle", CUDNN_STATUS_NOT_INITIALIZED]
  cause: cuDNN could not start. Either the GPU's memory was already taken, or this cuDNN does not go with the driver or CUDA.
  fix: "`envrun doctor --self-test` tells which. If it passes, free memory; TensorFlow has TF_FORCE_GPU_ALLOW_GROWTH=true."
cudnn-no-algorithm:
  lines: ["Failed to get convolution algorithm", "Unable to find a valid cuDNN algorithm", "unable to find an engine to execute this computation"]
  cause: No convolution of cuDNN's could run. Either too little GPU memory is free, or a part of cuDNN did not load.
  fix: "`envrun doctor --self-test` tells which."

# envrun's own guard.

refused-by-envrun:
  lines: ["envrun: refused *which the manifest does not pin"]
  explains: [cuda-library-not-found, cudnn-not-found]
  cause: The job asked for a GPU library that the manifest does not pin, and envrun turned the host's copy away.
  fix: Pin it, or allow it under `host.libraries`, as that line says.
static-tls:
  lines: ["cannot allocate memory in static TLS block"]
  cause: A library needs more thread-local storage than the loader has reserved. Under envrun's guard that reserve is fixed, and too small for ThreadSanitizer.
  fix: Under envrun, use `--isolation paths`. Otherwise load that library first, as with LD_PRELOAD.
valgrind-with-guard:
  lines: ["==*==*_dl_audit", "==*==*envrun-guard.so", "==*==*load_audit_module"]
  cause: valgrind reports a false error in the loader whenever an audit module, such as envrun's guard, is in use.
  fix: Run it with `--isolation paths`.
needed-path-with-guard:
  lines: ["Inconsistency detected by ld.so: dl-version.c*needed != NULL"]
  cause: A library names one that it needs by a full path. envrun's guard answered with a pinned library that was loaded already, and the loader cannot match the two.
  fix: Have it name the library alone, with `patchelf --replace-needed`, or run it with `--isolation paths`.
