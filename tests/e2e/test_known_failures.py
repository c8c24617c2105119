"""Ways in which CUDA set-ups are known to break, on stand-ins. Each fails without envrun, and works with it."""

import subprocess

import pytest
import standins
from channel import Channel
from pypi import write_files
from standins import PINNED, STRAY

CALL = "import ctypes, sys; print(ctypes.CDLL(sys.argv[1]).version())"
OPENS_ITS_PART = """#include <dlfcn.h>
int part(void) { return ((int (*)(void))dlsym(dlopen("libcudnn_cnn_train.so.8", RTLD_NOW), "version"))(); }"""


def without(job, *command, **variables):
    result = job.run("--host", *command, **variables)
    return (result.stdout + result.stderr).strip()


def test_f1_an_old_toolkit_on_the_library_path_beats_a_wheel(pip, index, tmp_path):
    good = standins.library(
        tmp_path / "site/nvidia/lib/libnvJitLink.so.12", 128, source="int create(void) { return 128; }"
    )
    old = standins.library(tmp_path / "old/libnvJitLink.so.12", 120)
    flags = ["-Wl,-z,now,--enable-new-dtags,-rpath,$ORIGIN/../nvidia/lib", good]
    user = standins.library(tmp_path / "site/torch/libtorch.so", "create()", *flags, source="int create(void);")
    cudart = standins.library(tmp_path / "libcudart.so.12", 0)
    files = {"torch/libtorch.so": user, "nvidia/lib/libnvJitLink.so.12": good, "nvidia/lib/libcudart.so.12": cudart}
    index.wheel("nvidia-cuda-runtime-cu12", "12.8.90", {name: path.read_bytes() for name, path in files.items()})
    assert "undefined symbol: create" in without(
        pip, standins.HOST_PYTHON, "-c", CALL, user, LD_LIBRARY_PATH=old.parent
    )
    (installed,) = pip.pins("pip: [nvidia-cuda-runtime-cu12]").prefix().rglob("libtorch.so")
    assert pip.output("env", f"LD_LIBRARY_PATH={old.parent}", "python", "-c", CALL, installed) == "128"


def test_f2_cudnns_parts_come_from_two_installations(project, load, tmp_path):
    own = standins.library(tmp_path / "cudnn/lib/libcudnn.so.8", "part()", source=OPENS_ITS_PART)
    standins.library(own.with_name("libcudnn_cnn_train.so.8"), PINNED)
    system = standins.library(tmp_path / "system/libcudnn_cnn_train.so.8", STRAY)
    project.write("bundles: [{name: cudnn, path: ../cudnn}]")
    assert without(project, load, own, LD_LIBRARY_PATH=system.parent) == STRAY
    assert project.output("env", f"LD_LIBRARY_PATH={system.parent}", load, own) == PINNED


def test_f3_a_whole_conda_lib_breaks_the_hosts_programs(job, tmp_path):
    crypto = standins.library(tmp_path / "host/libcrypto.so.3", 3)
    ssh = standins.program(tmp_path / "ssh", standins.CALLER, crypto, f"-Wl,--enable-new-dtags,-rpath,{crypto.parent}")
    assert without(job, ssh, LD_LIBRARY_PATH=job.prefix() / "lib") == "0"
    assert job.output(ssh) == "3"


def test_f4_a_program_meets_an_older_runtime_than_its_compilers(job, tmp_path):
    old = standins.library(tmp_path / "old/libcrypto.so.3", 99)
    (job.folder / "main.c").write_text(standins.CALLER)
    library = job.prefix() / "lib/libcrypto.so.3"
    build = f"gcc main.c {library} -o main -Wl,-rpath,{library.parent} && ./main"
    assert without(job, "sh", "-c", build, LD_LIBRARY_PATH=old.parent) == "99"
    assert job.shell(build, LD_LIBRARY_PATH=old.parent) == "0"


def test_f5_the_users_site_overrides_the_environment(pip, index, tmp_path):
    index.wheel("torch", "9")
    site = without(pip, standins.HOST_PYTHON, "-m", "site", "--user-site")
    write_files(tmp_path / site, {"torch.py": "version = 'user'"})
    command = ["-c", "import torch; print(torch.version)"]
    assert without(pip, pip.pins("pip: [torch]").prefix() / "bin/python", *command) == "user"
    assert pip.output("python", *command) == "9"


def test_f6_a_stub_is_loaded_as_the_driver(job, stray, load, tmp_path):
    driver = standins.library(tmp_path / "driver/libcuda.so.1", 550)
    path = f"{stray}/lib64/stubs:{driver.parent}"
    assert without(job, load, "libcuda.so.1", LD_LIBRARY_PATH=path) == "34"
    assert job.output(load, "libcuda.so.1", LD_LIBRARY_PATH=path) == "550"


def test_f9_there_is_no_libcuda_to_link_against(job, tmp_path):
    driver = standins.library(tmp_path / "driver/libcuda.so.1", 550)
    build = "echo | /usr/bin/gcc -shared -xc - -lcuda -o x.so"
    assert "cannot find -lcuda" in without(job, "sh", "-c", build, LD_LIBRARY_PATH=driver.parent)
    listed = job.write("cudnn: 8.9").shell(build + ' && ls "$TRITON_LIBCUDA_PATH"', LD_LIBRARY_PATH=driver.parent)
    assert listed == "libcuda.so\nlibcuda.so.1"


def test_f11_the_hosts_gcc_is_too_new_for_nvcc(job, tmp_path):
    too_new = standins.script(tmp_path / "gcc-15/c++", 'exec /usr/bin/g++ -DPINNED_GCC=15 "$@"')
    path = {"PATH": f"{too_new.parent}:/usr/bin:/bin"}
    assert without(job, "sh", "-c", "echo PINNED_GCC | c++ -E -P -", **path) == "15"
    assert job.write(job.cuda).shell('echo PINNED_GCC | "$(nvcc a.cu | sed -n 3p)" -E -P -', **path) == "13"


def test_f14_a_build_takes_the_toolkit_that_a_variable_names(job, stray):
    command = ["sh", "-c", '"${CUDA_HOME:-$CUDA_PATH}/bin/nvcc"']
    assert without(job, *command, CUDA_PATH=stray) == "stray nvcc"
    assert job.output(*command, CUDA_PATH=stray) == "pinned nvcc"


def test_f15_xla_cannot_find_libdevice(job):
    script = 'ls -- "${XLA_FLAGS##*--xla_gpu_cuda_data_dir=}/nvvm/libdevice" && ptxas && echo "${XLA_FLAGS%% *}"'
    assert "No such file" in without(job, "sh", "-c", script, XLA_FLAGS="--xla_dump_to=x")
    assert job.shell(script, XLA_FLAGS="--xla_dump_to=x") == "libdevice.10.bc\npinned ptxas\n--xla_dump_to=x"


def test_f16_jittor_looks_for_cudnn_beside_nvcc(pip, index):
    index.wheel("jittor", "1.3.11.0")
    script = 'cd "$(dirname "$(realpath "$nvcc_path")")/.." && ls include/cudnn_version.h lib64/libcudnn.so >&2'
    prefix = pip.pins(pip.cuda + "cudnn: 8.9\npip: [jittor]").prefix()
    assert "lib64/libcudnn.so': No such" in without(pip, "sh", "-c", script, nvcc_path=prefix / "bin/nvcc")
    assert pip.shell(script + ' && echo "${cc_path##*/} $use_mkl $use_mpi"', use_mpi=1) == "g++ 0 1"


def test_f17_the_source_was_written_for_an_older_cudnn(project, stray, tmp_path):
    write_files(tmp_path / "v7", {"include/cudnn.h": "#define CUDNN_MAJOR 7\nenum { SPECIFY_WORKSPACE_LIMIT };"})
    write_files(tmp_path / "v8", {"cudnn.h": "", "cudnn_version.h": ""})
    write_files(project.folder, {"conv.c": "#include <cudnn.h>\nint limit = SPECIFY_WORKSPACE_LIMIT;"})
    command = ["gcc", "-fsyntax-only", f"-I{tmp_path}/v8", "conv.c"]
    assert "undeclared" in without(project.write("bundles: [{name: cudnn, path: ../v7}]"), *command)
    project.output(*command)


def test_f18_two_environments_share_a_jit_cache(job, tmp_path):
    script = 'd=${TORCH_EXTENSIONS_DIR:-$HOME/torch}; mkdir -p "$d"; [ -e "$d/op" ] || echo "$0" > "$d/op"; cat "$d/op"'
    for chosen in ({}, {"TORCH_EXTENSIONS_DIR": tmp_path / "scratch"}):
        assert [without(job, "sh", "-c", script, name, **chosen) for name in "ab"] == ["a", "a"]
        runs = [(job.everything, "a"), (job.cuda, "b"), (job.everything, "c")]
        assert [job.write(text).output("sh", "-c", script, name, **chosen) for text, name in runs] == ["a", "b", "a"]


def test_f22_two_nccl_wheels_overwrite_each_other(pip, index, tmp_path):
    names = ["nvidia-nccl-cu12", "nvidia-nccl-cu13"]
    wheels = [index.wheel(name, "2", {"nvidia/nccl/lib/libnccl.so.2": name}) for name in names]
    for wheel in wheels:
        subprocess.run([standins.HOST_PYTHON, "-m", "zipfile", "-e", wheel, tmp_path / "site"], check=True)
    assert (tmp_path / "site/nvidia/nccl/lib/libnccl.so.2").read_text() == names[1]
    assert "cannot be installed together" in pip.pins(f"pip: [{', '.join(names)}]").failure("lock")


def test_f26_one_more_package_turns_pytorch_into_its_cpu_build(project, tmp_path):
    channel = Channel(tmp_path / "mirror/conda-forge")
    channel.add("cudatoolkit", "11.3.1")
    channel.add("pytorch", "1.11", build="cuda113", depends=["cudatoolkit 11.3.*"])
    channel.add("pytorch", "1.12", build="cpu")
    channel.add("torchdata", "0.3", depends=["pytorch 1.11"])
    channel.add("torchdata", "0.4", depends=["pytorch 1.12"])
    as_conda_would = project.write("packages: [torchdata, pytorch, cudatoolkit=11.3]").locked()
    assert as_conda_would["pytorch"] == "1.12-cpu"
    project.lock.unlink()
    assert (
        project.write("cuda: {version: 11.3, components: cudart}\npackages: [torchdata, pytorch]").locked()["pytorch"]
        == "1.11-cuda113"
    )


@pytest.mark.parametrize(
    ("requirement", "cure"),
    [
        ("tensorflow==2.10.1", "write `cuda: 11.8`"),
        ("nvidia-cudnn-cu12==9.1.0.70", "write `cudnn: 9.1`"),
        ("nvidia-cuda-runtime-cu12==12.8.90", "write `cuda: 12.8`"),
    ],
)
def test_an_impossible_set_is_refused_before_any_large_download(pip, index, requirement, cure):
    index.wheel(*requirement.split("=="))
    assert cure in pip.pins(f"{pip.cuda}cudnn: 8.9\npip: [{requirement}]").failure("true")
    assert list(pip.cache.glob("v1/bundles/*/lib/libcudnn*")) == []


def test_a_wheels_older_copy_gives_way_to_the_pin(pip, index, tmp_path):
    cudnn = standins.library(tmp_path / "libcudnn.so.8", 8500).read_bytes()
    index.wheel("nvidia-cudnn-cu12", "8.5.0.96", {"nvidia/cudnn/lib/libcudnn.so.8": cudnn})
    index.wheel("unknown", "1", {"unknown/libcudnn.so.9": cudnn})
    (copy,) = pip.pins("cudnn: 8.9\npip: [nvidia-cudnn-cu12]").prefix().rglob("nvidia/cudnn/lib/libcudnn.so.8")
    assert pip.output("--isolation", "paths", "python", "-c", CALL, copy) == PINNED
    assert "two cuDNNs" in pip.pins("cudnn: 8.9\npip: [unknown]").failure("true")
