"""NVIDIA's downloads and the manifest's own bundles, as stand-ins in the real layouts."""

import gzip
import hashlib
import json
import lzma
import re
import shutil
import subprocess

import pytest
import standins
from channel import Link, tar_of


def sha256(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


def cudnn_folder(root, version, library_folder="lib64"):
    major, minor, _ = version.split(".")
    standins.library(root / library_folder / f"libcudnn.so.{version}", major, soname=f"libcudnn.so.{major}")
    (root / library_folder / f"libcudnn.so.{major}").symlink_to(f"libcudnn.so.{version}")
    (root / library_folder / "libcudnn.so").symlink_to(f"libcudnn.so.{major}")
    standins.script(
        root / ("include" if library_folder != "." else ".") / "cudnn.h",
        f"#define CUDNN_MAJOR {major}\n#define CUDNN_MINOR {minor}",
    )
    return root


def toolkit_folder(root, release):
    standins.program(
        root / "bin/nvcc", standins.NVCC.replace("--list-gpu-code", "--unknown"), f'-DNAME="nvcc {release}"'
    )
    standins.library(root / f"lib64/libcudart.so.{release}", release.replace(".", ""))
    major, minor = map(int, release.split("."))
    standins.script(root / "include/cuda_runtime_api.h", f"#define CUDART_VERSION {major * 1000 + minor * 10}")
    standins.script(root / "nvvm/libdevice/libdevice.10.bc", "")
    return root


def makeself(folder, file):
    subprocess.run(["makeself", "--quiet", folder, file, "stand-in", "touch", file.with_name("was-run")], check=True)
    return file


@pytest.fixture
def nvidia(job, tmp_path, server):
    """CUDA 11.8 and cuDNN 8.6 in the layout of NVIDIA's site, on loopback."""
    job.variables["ENVRUN_NVIDIA_MIRROR"] = f"http://{server.address}/nvidia"
    root = tmp_path / "mirror/nvidia"

    def archive(product, stem, files):
        path = root / product / "redist" / stem.split("-")[0] / f"linux-x86_64/{stem}-archive.tar.xz"
        path.parent.mkdir(parents=True)
        path.write_bytes(lzma.compress(tar_of([(f"{stem}-archive/{name}", data) for name, data in files.items()])))
        return {
            "relative_path": str(path.relative_to(root / product / "redist")),
            "sha256": sha256(path),
            "size": str(path.stat().st_size),
        }

    def library(name, version):
        return standins.library(tmp_path / "built" / name, version).read_bytes()

    parts = {
        "cuda_nvcc": {
            "bin/nvcc": standins.program(tmp_path / "nvcc", standins.NVCC, '-DNAME="nvcc 11.8"').read_bytes()
        },
        "cuda_cudart": {
            "lib/libcudart.so.11.0": library("libcudart.so.11.0", 11080),
            "lib/libcudart.so": Link("libcudart.so.11.0"),
        },
        "nvidia_driver": {"lib/libcuda.so.1": ""},
    }
    index = {
        name: {"version": "11.8.89", "linux-x86_64": archive("cuda", f"{name}-11.8.89", files)}
        for name, files in parts.items()
    }
    (root / "cuda/redist/redistrib_11.8.0.json").write_text(json.dumps({"release_date": "2022-10-03"} | index))
    builds = {"cuda10": {"relative_path": "cudnn/x_cuda10-archive.tar.xz", "sha256": "0" * 64, "size": "1"}}
    builds["cuda11"] = archive("cudnn", "cudnn-8.6.0.163_cuda11", {"lib/libcudnn.so.8": library("libcudnn.so.8", 8600)})
    (root / "cudnn/redist/redistrib_8.6.0.json").write_text(
        json.dumps({"cudnn": {"version": "8.6.0.163", "linux-x86_64": builds}})
    )
    return root


def test_nvidia_supplies_what_conda_cannot(job, nvidia, load, server):
    job.write("cuda: 11.8\ncudnn: 8.6\ncompiler: host")
    assert job.shell(f"nvcc; {load} libcudart.so; {load} libcudnn.so.8") == "nvcc 11.8\n11080\n8600"
    assert [job.info()[key] for key in ("cuda", "cudnn")] == ["11.8", "8.6.0.163"]
    lock = job.lock.read_text()
    assert "source: nvidia\n        path: cuda/redist/cuda_nvcc/" in lock
    assert "nvidia_driver" not in lock
    shutil.rmtree(nvidia)
    assert "python" in job.write("cuda: 11.8\ncudnn: 8.6\ncompiler: host\npython: 3.10").locked()


def test_conda_is_enough_without_asking_nvidia(job, nvidia, server):
    job.output("lock")
    assert "`python: 3.9`" in job.write(job.everything.replace("3.10", "3.9")).failure("lock")
    assert server.requests == []


def test_what_neither_has_names_both(job, nvidia):
    message = job.write("cuda: 12.7").failure("lock")
    assert all(words in message for words in ("envrun.yaml:1", "such as 12.4", "from NVIDIA", "11.3 and 11.8"))
    assert "bundles: [{name: cudnn, path:" in job.write("cudnn: 4.0").failure("lock")
    assert "write `compiler: gcc 11`" in job.write("cuda: 11.8\ncompiler: gcc 12").failure("lock")


@pytest.mark.parametrize("release", ["9.0", "10.2"])
def test_an_old_installer_is_unpacked_and_never_run(job, nvidia, load, tmp_path, release):
    content = tmp_path / "content"
    if release == "9.0":
        (content / "run_files").mkdir(parents=True)
        makeself(toolkit_folder(tmp_path / "inner", release), content / "run_files/cuda-linux.9.0.176-22781540.run")
    else:
        toolkit_folder(content / "builds/cuda-toolkit", release)
        standins.library(content / "builds/cublas/lib64/libcublas.so.10", 10)
    standins.script(content / "builds/NVIDIA-Linux-x86_64-440.33.01.run", "")
    job.write(f"cuda: {release}\ncompiler: host").output("lock")
    path, published = re.search(r"path: (\S+)\s+sha256: (\S+)", job.lock.read_text()).groups()
    (nvidia / path).parent.mkdir(parents=True)
    installer = makeself(content, nvidia / path)
    assert f"the lock has {published}" in job.failure("true")
    job.lock.write_text(job.lock.read_text().replace(published, sha256(installer)))
    assert job.shell(f"nvcc; {load} libcudart.so.{release}") == f"nvcc {release}\n{release.replace('.', '')}"
    assert job.output("printenv", "CUDAARCHS").endswith("61;70" if release == "9.0" else "70;75")
    assert list(tmp_path.rglob("was-run")) + list(job.cache.rglob("NVIDIA-Linux*")) == []


def test_one_line_switches_between_two_folders_of_cudnn(project, stray, load, tmp_path):
    cudnn_folder(tmp_path / "home/cudnn/v5", "5.1.10", ".")
    cudnn_folder(tmp_path / "home/cudnn/v6/cuda", "6.0.21")
    for version in "565":
        project.write(f"bundles:\n  - {{name: cudnn, path: ~/cudnn/v{version}}}")
        assert project.output(load, stray / "lib64/libcudnn.so") == version
    assert project.output(load, "libcudart.so.11.0", LD_LIBRARY_PATH=stray / "lib64") == "11010"
    assert project.output(load, stray / "lib64/libcudnn.so.9").startswith("refused")
    assert project.info()["cudnn"] == "5.1"
    assert "cudnn/v" not in project.lock.read_text()


def test_a_folder_is_locked_by_its_content(project, tmp_path):
    tool = standins.script(project.folder / "sdk/bin/tool", "echo one")
    standins.library(project.folder / "sdk/lib/libnvinfer.so.8", 8)
    assert project.write("bundles: [{name: tensor-rt, path: sdk}]").output("tool") == "one"
    second = shutil.copytree(project.folder, tmp_path / "second", copy_function=shutil.copy)
    assert project.output("--locked", "tool", cwd=second) == "one"
    assert project.shell('ls "$TENSOR_RT_ROOT" "$LD_LIBRARY_PATH"').split()[1:] == [
        "bin",
        "lib",
        f"{project.prefix()}/opt/tensor-rt/lib:",
        "libnvinfer.so.8",
    ]
    standins.script(tool, "echo two")
    assert "--locked forbids" in project.failure("--locked", "tool")
    assert project.output("tool") == "two"
    shutil.rmtree(project.folder / "sdk")
    assert "is not on this machine" in project.failure("tool")


@pytest.mark.parametrize("kind", ["gztar", "zip"])
def test_an_archive_by_address_and_hash(project, server, load, tmp_path, kind):
    toolkit_folder(tmp_path / "packed/cuda-10.1", "10.1")
    archive = tmp_path / shutil.make_archive(tmp_path / "mirror/toolkit", kind, tmp_path / "packed")
    manifest = f"bundles: [{{name: cuda, url: 'http://{server.address}/{archive.name}', sha256: %s}}]"
    assert "its SHA-256 is" in project.write(manifest % ("a" * 64)).failure("true")
    assert project.write(manifest % sha256(archive)).shell(f"nvcc; {load} libcudart.so.10.1") == "nvcc 10.1\n101"


def test_bundles_that_are_wrong(project):
    (project.folder / "bad.tgz").write_bytes(gzip.compress(tar_of([("../escaped", "x")])))
    standins.script(project.folder / "empty/readme", "")
    for entry, cause in {
        "{name: a, path: bad.tgz}": "outside the bundle",
        "{name: cudnn, path: empty}": "does not hold cuDNN",
        "{name: a, url: 'https://example.org/a.tgz'}": "sha256sum",
        "{path: empty}": "needs a `name`",
    }.items():
        assert cause in project.write(f"bundles: [{entry}]").failure("true")
