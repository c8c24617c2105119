import json

import pytest

MIXED_TRACEBACK = "/c/envs/a/lib/python3.9/site-packages/x.py\n/u/.local/lib/python3.9/site-packages/y.py\n"
LOOKALIKES = [
    MIXED_TRACEBACK + "ValueError: bad shape",
    "NCCL INFO NET/Plugin: libnccl-net.so: cannot open shared object file",
    "rank 0: ncclCommInitRank done\nx.so: undefined symbol: curl_easy_init",
    "cudaErrorInvalidDevicePointer",
    "ld: cannot find -lcuda_helpers",
    "DLL load failed while importing torch: Die angegebene Prozedur wurde nicht gefunden.",
    "ERROR: out of shared memory",
]
# A line as each known failure prints it.
LINES = {
    "older-cuda-library-first": "libcusparse.so.12: undefined symbol: __nvJitLinkCreate_12_8",
    "cudnn-parts-mixed": "libcudnn_cnn_train.so.8: version libcudnn_cnn_infer.so.8 not defined",
    "conda-libraries-in-host-program": "OpenSSL version mismatch. Built against 30000020, you have 30200010",
    "old-libstdc++": "ImportError: /env/lib/libstdc++.so.6: version `GLIBCXX_3.4.30' not found",
    "user-site-packages": MIXED_TRACEBACK + "ImportError: cannot import name 'z'",
    "add-on-library-not-found": "ImportError: libnccl.so.2: cannot open shared object file",
    "no-bare-libcuda": "Could not load library libcudnn_cnn_infer.so.8. Error: libcuda.so: cannot open shared object",
    "cudnn-not-found": "Could not load library libcudnn_ops_infer.so.8. Error: libcudnn_ops_infer.so.8: cannot open",
    "undefined-symbol": "x.so: undefined symbol: cuTensorMapEncodeTiled",
    "driver-stub": "CUDA error 34: CUDA driver is a stub library",
    "driver-library-hidden": "Error 803: system has unsupported display driver / cuda driver combination",
    "driver-updated": "Failed to initialize NVML: Driver/library version mismatch",
    "no-libcuda-to-link": "/usr/bin/ld: 找不到 -lcuda",
    "ptx-too-new": "the provided PTX was compiled with an unsupported toolchain.",
    "compiler-too-new": "#error -- unsupported GNU version! gcc versions later than 12 are not supported!",
    "gcc-11-with-old-nvcc": "bits/std_function.h:435:145: Fehler: Parameterbündel nicht mit »...« expandiert",
    "glibc-math-clash": 'exception specification is incompatible with that of previous function "cospi"',
    "toolkit-differs-from-torch": "The detected CUDA version (12.6) mismatches the version that was used to compile",
    "no-libdevice": "INTERNAL: libdevice not found at ./libdevice.10.bc",
    "no-cudnn-headers": "RuntimeError: CUDA found but cudnn is not loaded:",
    "source-for-cudnn-7": "error: 'CUDNN_CONVOLUTION_FWD_SPECIFY_WORKSPACE_LIMIT' was not declared in this scope",
    "stale-jit-cache": "torch_extensions/py38_cu111/cpu_adam/cpu_adam.so: undefined symbol: curandCreateGenerator",
    "no-zlibwapi": "Could not load library cudnn_cnn_infer64_8.dll. Error code 126",
    "dlls-mixed": 'OSError: [WinError 127] 找不到指定的程序。 Error loading "C:\\x\\cudnn_cnn64_9.dll"',
    "dll-not-found": "ImportError: DLL load failed while importing dlib: Le module spécifié est introuvable.",
    "nccl-mixed": "libtorch_cuda.so: undefined symbol: ncclCommResume",
    "mkl-too-new": "libtorch_cpu.so: undefined symbol: iJIT_NotifyEvent",
    "msvc-not-accepted": "fatal error C1189: #error:  -- unsupported Microsoft Visual Studio version!",
    "architecture-unknown": "nvcc fatal   : Unsupported gpu architecture 'compute_89'",
    "cpu-build": "AssertionError: Torch not compiled with CUDA enabled",
    "no-toolkit-files": "x.cpp:3:10: fatal error: cuda_runtime.h: Datei oder Verzeichnis nicht gefunden",
    "static-tls": "libtsan.so.2: cannot allocate memory in static TLS block",
    "needed-path-with-guard": "Inconsistency detected by ld.so: dl-version.c: 204: Assertion `needed != NULL' failed!",
    "out-of-gpu-memory": "CUDNN_STATUS_NOT_INITIALIZED\nRuntimeError: CUDA out of memory. Tried to allocate 2 GiB",
}


def kinds(project, data):
    (project.folder / "log").write_bytes(data)
    result = project.run("doctor", "--log", "log", "--json")
    found = [entry["kind"] for entry in json.loads(result.stdout)["explanations"]]
    assert result.returncode == bool(found)
    return found


def test_each_known_failure_gets_its_cause_and_no_other(project):
    assert {kind: kinds(project, line.encode()) for kind, line in LINES.items()} == {kind: [kind] for kind in LINES}


@pytest.mark.parametrize("encoding", ["gbk", "utf-16", "utf-8-sig"])
def test_a_log_as_a_console_saves_it(project, encoding):
    line = LINES["dlls-mixed"].replace("WinError 127", "\x1b[31mWinError\x1b[0m \t127")
    assert kinds(project, f"开始\r\n{line}\r\n".encode(encoding)) == ["dlls-mixed"]


def test_a_log_that_is_not_known_gets_no_guess(project):
    sound = "nvcc -arch=sm_86 -I/usr/local/cuda/include a.cu -lcuda -lcudnn\ncuDNN version: 8907\nKeyError: 'cuda'"
    for data in (b"", sound.encode(), bytes(range(256)) * 100, *map(str.encode, LOOKALIKES)):
        assert kinds(project, data) == []
    assert "cannot read absent" in project.failure("doctor", "--log", "absent")


def test_a_log_from_a_pipe(project):
    run = project.start("doctor", "--log", "-", options={"stdin": -1})
    assert run.communicate(f"one\n{LINES['driver-updated']}\n")[0].startswith("line 2: Failed to initialize NVML")
