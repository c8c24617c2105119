"""Input past each limit is refused under a memory cap. `./dev stress` also times that, and checks how work scales."""

import os
import random
import resource
import shutil
import subprocess
import tarfile
import time

import pytest
import standins
from channel import Channel, Relocated
from project import IS_SANITIZED, Project

IS_FULL = os.environ.get("ENVRUN_STRESS") == "full"


def assert_refused(project, reason, *command):
    def cap_memory():
        if not IS_SANITIZED:
            resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))

    began = time.monotonic()
    run = project.start(*command or ["true"], options={"preexec_fn": cap_memory})
    errors = run.communicate(timeout=120)[1]
    seconds = time.monotonic() - began
    print(f"{seconds:.2f} s", end=" ")
    assert (run.returncode, reason in errors) == (125, True), errors[:1000]
    assert not IS_FULL or seconds < 1


LAUGHS = "".join(f"  a{i + 1}: &a{i + 1} [{', '.join([f'*a{i}'] * 10)}]\n" for i in range(12))
MANIFESTS = {
    "size": ("#" * 1_000_001, "larger than the limit"),
    "nesting": ("packages: " + "[" * 100_000, "nested too deeply"),
    "block-nesting": ("packages:\n" + "- " * 100_000, "nested too deeply"),
    "items": ("packages: [" + "a," * 10_001 + "]", "more than 10000 items"),
    "aliases": ("env:\n  a0: &a0 x\n" + LAUGHS, "its aliases stand for more"),
    "wide-aliases": (f"packages: [&a {'a' * 500_000}{', *a' * 9000}]", "its aliases stand for more"),
    "comma": (", cuda: 12.4", "not valid YAML"),
    "expression": ("packages: ['a=1=^b{99999999999999999999}$']", "a count above 999"),
    "own-alias": ("packages: &a [*a]", "its aliases stand for more"),
}


@pytest.mark.parametrize("name", MANIFESTS)
def test_a_manifest(project, name):
    text, reason = MANIFESTS[name]
    assert_refused(project.write(text), reason)


def sparse(path, size):
    with path.open("wb") as file:
        file.truncate(size)


def test_a_lock_and_a_requirements_file(project):
    sparse(project.folder / "r.txt", 2**32)
    assert_refused(project.write("python: 3.10\npip: [-r r.txt]"), "larger than the limit")
    sparse(project.lock, 2**32)
    assert_refused(project.write(""), "larger than the limit")


@pytest.mark.parametrize("served", [False, True])
def test_an_index(request, project, channel, served):
    index = channel.add("a", "1").with_name("repodata.json")
    sparse(index, 2**32)
    if served:
        request.getfixturevalue("server")
    assert_refused(project.write("packages: [a]"), "the limit of 1")


def test_an_index_that_unpacks_to_too_much(project, channel, server):
    index = channel.add("a", "1").with_name("repodata.json.zst")
    zeros = subprocess.run(["zstd", "-1c"], input=bytes(10**8), capture_output=True, check=True).stdout
    index.write_bytes(zeros * 100)
    assert_refused(project.write("packages: [a]"), "more than the limit of 1")


def test_an_archive_with_too_many_entries(project, channel):
    channel.add("a", "1", extra=[(f"d/{i}", "") for i in range(40_000)])
    project.write("packages: [a]").output("lock")
    assert_refused(project, "entries for an archive of its size")


def test_an_archive_that_unpacks_to_too_much(project, tmp_path):
    entry = tarfile.TarInfo("huge")
    entry.size = 5 * 10**9
    zeros = subprocess.run(["zstd", "-1c"], input=bytes(10**8), capture_output=True, check=True).stdout
    start = subprocess.run(["zstd", "-1c"], input=entry.tobuf(), capture_output=True, check=True).stdout
    (tmp_path / "huge.tar.zst").write_bytes(start + zeros * 51)
    assert_refused(project.write("bundles: [{name: a, path: ../huge.tar.zst}]"), "unpacks to more than the limit")


def first_runs(count, root, server, packages, files, size):
    """Their seconds together, and their peak megabytes."""
    channel, noise = Channel(root.parent / "mirror" / root.name), random.Random(9).randbytes(size)
    for number in range(packages):
        channel.add(f"p{number}", "1", {f"p{number}/{i % 50}/{i}": noise[i:] + noise[:i] for i in range(files)})
    os.sync()
    for place in (root / str(run) for run in range(count)):
        project = Project(place, place).write(
            f"channels: [{root.name}]\npackages: {[f'p{i}' for i in range(packages)]}"
        )
        project.wrapper = ["/usr/bin/time", "-f", "%e %M", "-ao", root / "time"]
        project.output("true", ENVRUN_CONDA_MIRROR=f"http://{server.address}")
    figures = [float(figure) for figure in (root / "time").read_text().split()]
    return sum(figures[::2]), max(figures[1::2]) / 1000


@pytest.mark.unsanitized
@pytest.mark.parametrize("grown", range(3), ids=["packages", "files", "bytes"])
def test_ten_times_the_usual_work(tmp_path, server, grown):
    usual = (
        [(300, 20, 1000), (60, 250, 1000), (10, 10, 3_000_000)] if IS_FULL else [(5, 2, 9), (2, 50, 9), (2, 2, 10**6)]
    )
    larger = [10 * value if at == grown else value for at, value in enumerate(usual[grown])]
    # Ten runs against one, since a single short run ends before the file system has done its share.
    (before, _), (after, memory) = (
        first_runs(10 if IS_FULL else 1, tmp_path / "usual", server, *usual[grown]),
        first_runs(1, tmp_path / "larger", server, *larger),
    )
    print(f"ten of {usual[grown]}: {before:.1f} s; one of {larger}: {after:.1f} s, {memory:.0f} MB", end=" ")
    assert memory < 300
    assert not IS_FULL or after < 1.3 * before


MANY_CORES = """#include <string.h>
int sched_getaffinity(int process, unsigned long size, char* cores) { memset(cores, 255, size); return 0; }"""


@pytest.mark.unsanitized
@pytest.mark.parametrize(
    "packer", ["zstd -1 --long=27", "xz --lzma2=preset=0,dict=64MiB", "bzip2"], ids=["zstd", "xz", "bzip2"]
)
def test_memory_grows_with_neither_the_cores_nor_the_decompressors_windows(project, tmp_path, packer):
    count = 16 if IS_FULL else 6
    script = f"truncate -s 130M zeros; tar -c zeros | {packer} >one"
    subprocess.run(script, shell=True, cwd=project.folder, check=True)
    skippable = b"P*M\x18\1\0\0\0x" if packer.startswith("zstd") else b""
    for number in range(count):
        note = subprocess.check_output(packer, shell=True, input=bytes(512 * (number + 1)))
        (project.folder / f"{number}.tar").write_bytes(skippable + (project.folder / "one").read_bytes() + note)
    project.write(f"bundles: {[{'name': f'b{i}', 'path': f'{i}.tar'} for i in range(count)]}")
    assert peak_megabytes(project, tmp_path) < 300


@pytest.mark.unsanitized
def test_memory_does_not_grow_with_a_binary_that_is_relocated(project, channel, tmp_path):
    noise = random.Random(1).randbytes(10**6)
    channel.add("a", "1", {"library": Relocated(noise + bytes(400 * 10**6), "binary")})
    assert peak_megabytes(project.write("packages: [a]"), tmp_path) < 300


def peak_megabytes(project, tmp_path):
    project.wrapper = ["/usr/bin/time", "-f", "%M", "-o", tmp_path / "peak"]
    project.output("fetch", LD_PRELOAD=standins.program(tmp_path / "cores.so", MANY_CORES, "-shared", "-fPIC"))
    shutil.rmtree(project.cache)
    megabytes = int((tmp_path / "peak").read_text()) / 1000
    print(f"{megabytes:.0f} MB", end=" ")
    return megabytes
