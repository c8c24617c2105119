"""What isolation must leave alone, with stand-in libraries."""

import subprocess

import pytest
import standins
from standins import PINNED

THREAD = r"""
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
static void* run(void* name) { return dlopen(name, RTLD_NOW); }
int main(int count, char** arguments) {
    pthread_attr_t small;
    pthread_t thread;
    void* library;
    pthread_attr_init(&small);
    if (pthread_attr_setstacksize(&small, 32768) || pthread_create(&thread, &small, run, arguments[1])) return 1;
    pthread_join(thread, &library);
    printf("%d\n", ((int (*)(void))dlsym(library, "version"))());
}"""
CALL = "import ctypes, sys; print(ctypes.CDLL(sys.argv[1]).version())"


def test_a_sites_libraries_and_programs_stay(job, load, tmp_path):
    site = tmp_path / "site"
    standins.library(site / "lib/libmpi.so.40", 40)
    standins.library(site / "lib/libcudart.so.11.0", 11010)
    standins.script(site / "bin/mpirun", "echo mpirun")
    inherited = {"LD_LIBRARY_PATH": site / "lib", "PATH": f"{site}/bin:/usr/bin:/bin"}
    assert job.shell(f"mpirun; {load} libmpi.so.40", **inherited) == "mpirun\n40"
    assert job.output(load, "libcudart.so.11.0", **inherited).startswith("refused")


def test_an_unrelated_preload_stays(job, stray, load, tmp_path):
    allocator = standins.library(tmp_path / "libtcmalloc.so.4", 4)
    preload = f"{stray}/lib64/libcudnn.so.9 {allocator}"
    assert job.output(load, "libtcmalloc.so.4", LD_PRELOAD=preload) == "4"


@pytest.mark.parametrize("name", ["libnccl-net.so", "libnccl-net-ofi.so", "libnccl-tuner.so", "libnccl-profiler.so"])
def test_an_nccl_plugin_loads(job, load, tmp_path, name):
    plugin = standins.library(tmp_path / "plugins/lib" / name, 7)
    standins.library(plugin.with_name("libnccl.so.2"), 2001)
    assert job.output(load, name, LD_LIBRARY_PATH=plugin.parent) == "7"


def test_a_profiler_stays_reachable_and_keeps_its_cupti(job, stray, load, tmp_path):
    path = {"PATH": f"{stray}/bin:/usr/bin:/bin"}
    assert job.output("nsys", "profile", **path) == f"{stray}/bin/nsys profile"
    assert job.shell("command -v ncu || echo absent", **path) == "absent"
    cupti = standins.library(tmp_path / "nsight-systems/target-linux-x64/libcupti.so.12", 2024)
    injection = standins.program(
        cupti.with_name("libInjection.so"), "", "-shared", "-Wl,--no-as-needed,-rpath,$ORIGIN", cupti
    )
    assert job.output(load, cupti) == job.output(load, injection) == "2024"
    assert job.output(load, standins.library(tmp_path / "elsewhere/libcupti.so.12", 1)).startswith("refused")


def test_the_driver_stays_though_it_lies_in_a_rival_toolkit(job, load, tmp_path):
    standins.script(tmp_path / "toolkit/bin/nvcc", "")
    driver = standins.library(tmp_path / "toolkit/lib64/libcuda.so.1", 550)
    assert job.output(load, "libcuda.so.1", LD_LIBRARY_PATH=driver.parent) == "550"


def test_a_thread_with_a_small_stack_starts_and_loads(job, stray, tmp_path):
    assert job.output(standins.program(tmp_path / "thread", THREAD), stray / "lib64/libcudnn.so.8") == PINNED


def test_large_thread_local_storage_fits(job, tmp_path):
    source = '__thread char a[12000] __attribute__((tls_model("initial-exec"))); char* get(void) { return a; }'
    library = standins.library(tmp_path / "libtls.so", 1, source=source)
    assert job.output(standins.program(tmp_path / "caller", standins.CALLER, library, f"-Wl,-rpath,{tmp_path}")) == "1"


def test_the_jobs_own_variables_and_system_folders_stay(job):
    own = {"CUDA_VISIBLE_DEVICES": "3", "SLURM_JOB_ID": "7", "NCCL_DEBUG": "INFO", "LDFLAGS": "-s", "PYTHONPATH": "src"}
    variables = job.job_variables(PATH="/usr/local/bin:/usr/bin:/bin", **own)
    assert own.items() <= variables.items()
    assert variables["PATH"].endswith(":/usr/local/bin:/usr/bin:/bin")


def test_a_manifest_that_pins_no_gpu_library_has_no_guard(job, stray, load):
    inherited = {"LD_LIBRARY_PATH": stray / "lib64", "CC": "mine"}
    variables = job.write("python: 3.10").job_variables(**inherited)
    assert (variables["LD_LIBRARY_PATH"], variables["CC"]) == (f"{stray}/lib64", "mine")
    assert not {"LD_AUDIT", "CUDA_HOME", "CUDAARCHS"} & set(variables)
    assert job.output(load, "libcudnn.so.9", **inherited) == "91900"


@pytest.fixture
def venv(tmp_path):
    """An active venv whose framework reaches a CUDA 12.1 wheel through its RUNPATH, as PyTorch does."""
    root = tmp_path / "venv"
    subprocess.run([standins.HOST_PYTHON, "-m", "venv", "--without-pip", root], check=True)
    (site,) = root.glob("lib/python*/site-packages")
    cudart = standins.library(site / "nvidia/cuda_runtime/lib/libcudart.so.12", 12010)
    (site / "nvidia_cuda_runtime_cu12-12.1.105.dist-info").mkdir()
    flags = ["-shared", "-Wl,--no-as-needed,--enable-new-dtags,-rpath,$ORIGIN/../nvidia/cuda_runtime/lib", cudart]
    framework = standins.program(site / "torch/libtorch.so", "", *flags)
    return site, framework, {"PATH": f"{root}/bin:/usr/bin:/bin", "VIRTUAL_ENV": str(root), "CONDA_PREFIX": "/base"}


def test_the_active_python_stays_when_only_cuda_is_pinned(job, venv):
    _, _, active = venv
    job.write(job.cuda)
    assert job.output("python", "-c", "import sys; print(sys.prefix)", **active) == active["VIRTUAL_ENV"]
    variables = job.job_variables(**active)
    assert (variables["VIRTUAL_ENV"], variables["CONDA_PREFIX"]) == (active["VIRTUAL_ENV"], "/base")
    assert "PYTHONNOUSERSITE" not in variables
    assert job.output("python", "-c", CALL, "libcudart.so.12", **active) == "12040"


@pytest.mark.parametrize("mode", ["pinned", "paths"])
def test_the_active_python_keeps_its_wheels_and_one_line_says_so(job, venv, mode):
    _, framework, active = venv
    job.write(job.cuda).output("fetch")
    result = job.run("--isolation", mode, "python", "-c", CALL, framework, **active)
    assert (result.stdout, result.stderr.count("\n")) == ("12010\n", 1)
    assert "wheel" in result.stderr


def test_wheels_of_the_pinned_release_pass_in_silence(job, venv):
    site, framework, active = venv
    (site / "nvidia_cuda_runtime_cu12-12.1.105.dist-info").rename(site / "nvidia_cuda_runtime_cu12-12.4.127.dist-info")
    job.write(job.cuda).output("fetch")
    result = job.run("python", "-c", CALL, framework, **active)
    assert (result.stdout, result.stderr) == ("12010\n", "")


def test_the_pinned_python_and_native_programs_get_no_other_pythons_wheels(job, venv, load):
    site, framework, _ = venv
    assert job.output("python", "-c", CALL, framework) == "12040"
    assert job.output(load, site / "nvidia/cuda_runtime/lib/libcudart.so.12") == "12040"


def test_a_projects_own_copy_of_a_header_wins(job):
    (job.folder / "vendored").mkdir()
    (job.folder / "vendored/cudnn.h").write_text("own")
    (job.prefix().parent / "toolkit/include/cudnn.h").write_text("pinned")
    assert job.shell("echo '#include <cudnn.h>' | g++ -isystem vendored -E -P -") == "own"


def test_a_sites_fortran_runtime_stays_though_its_compiler_is_a_rival(job, load, tmp_path):
    for file in ("bin/gcc", "lib/gcc/x"):
        standins.script(tmp_path / "gcc-9" / file, "")
    runtime = standins.library(tmp_path / "gcc-9/lib64/libgfortran.so.77", 77)
    assert job.output(load, runtime.name, LD_LIBRARY_PATH=runtime.parent) == "77"


def test_a_cudnn_pinned_alone_finds_the_cublas_that_came_with_it(job, load):
    assert job.write("cudnn: 8.9").output(load, "libcublas.so.12") == "120405"
