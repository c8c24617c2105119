"""The less used corners of ld.so(8) and dlopen(3), with stand-in libraries."""

import json
import shutil
from pathlib import Path

import pytest
import standins
from standins import PINNED, STRAY

LD_SO = "/lib64/ld-linux-x86-64.so.2"
LIB = str(Path(LD_SO).resolve().parent).removeprefix("/usr")[1:]


@pytest.fixture
def by_lib_token(stray, tmp_path):
    """Puts a library wherever $LIB may lead, and returns its path with the token."""

    def place(source, name):
        for lib in ("lib/x86_64-linux-gnu", "lib64"):
            (tmp_path / "x" / lib / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(stray / "lib64" / source, tmp_path / "x" / lib / name)
        return f"{tmp_path}/x/$LIB/{name}"

    return place


def test_dlmopen_into_the_first_namespace(job, stray, tmp_path):
    load = standins.program(tmp_path / "load", standins.LOADER.replace("LM_ID_NEWLM", "LM_ID_BASE"))
    result = job.run(load, stray / "lib64/libcudnn.so.8", "dlmopen")
    assert result.stdout == f"{PINNED}\n" or (result.returncode, "past the pins" in result.stderr) == (125, True)


def test_dlmopen_of_a_path_that_was_replaced_before(job, stray, tmp_path):
    source = standins.LOADER.replace("    void* library", "    dlopen(arguments[1], RTLD_NOW);\n    void* library")
    result = job.run(standins.program(tmp_path / "load", source), stray / "lib64/libcudnn.so.8", "dlmopen")
    assert result.stdout == f"{PINNED}\n" or (result.returncode, "past the pins" in result.stderr) == (125, True)


def test_a_candidate_that_was_replaced_is_neither_stopped_nor_reported(job, stray, load):
    (job.folder / "linked.so").symlink_to(stray / "lib64/libcudnn.so.8")
    assert job.output("env", "LD_LIBRARY_PATH=.", load, "linked.so", "dlmopen") == PINNED
    job.output("trace", "--json", "--output", "trace.json", "env", "LD_LIBRARY_PATH=.", load, "linked.so")
    libraries = json.loads((job.folder / "trace.json").read_text())["libraries"]
    assert [entry["bundle"].split()[:1] for entry in libraries if entry["event"] == "loaded"] == [["cudnn"]]


def test_the_loaders_tokens(job, load, by_lib_token):
    copied = by_lib_token("libcudnn.so.8", "copied.so")
    assert (job.output("--host", load, copied), job.output(load, copied)) == (STRAY, PINNED)
    assert job.output("env", f"LD_PRELOAD={copied}", load, "libcudnn.so.8") == PINNED
    assert job.output(load, by_lib_token("stubs/libcuda.so.1", "stubs/libcuda.so.1")) != "34"
    assert "refused" in job.run(load, by_lib_token("libnccl.so.2", "libnccl.so.2")).stderr


def test_a_program_that_is_started_through_the_loader(job, stray, load):
    assert job.output(LD_SO, stray / "bin/nvcc") == "pinned nvcc"
    shutil.copy(load, job.folder / "load")
    shutil.copy(stray / "lib64/libcudnn.so.8", job.folder / "copied.so")
    assert job.output(LD_SO, "--argv0", "x", stray / "bin/nvcc") == "pinned nvcc"
    assert job.output(LD_SO, "--argv0", stray / "bin/nvcc", "/bin/echo", "hi") == "hi"
    assert "libc.so.6" in job.output(LD_SO, "--list", stray / "bin/nvcc")
    assert job.output(LD_SO, "./load", "$ORIGIN/copied.so") == PINNED


def test_the_origin_of_a_library_that_was_opened_by_a_relative_name(job, stray, load):
    shutil.copy(stray / "lib64/libcudnn.so.8", job.folder / "copied.so")
    source = """#include <dlfcn.h>
        #include <unistd.h>
        int version(void) { chdir("/"); return ((int (*)(void))dlsym(dlopen("$ORIGIN/copied.so", 2), "version"))(); }"""
    standins.program(job.folder / "relative.so", source, "-shared", "-fPIC")
    assert (job.output("--host", load, "./relative.so"), job.output(load, "./relative.so")) == (STRAY, PINNED)
    standins.program(job.folder / "staying.so", source.replace('chdir("/");', ""), "-shared", "-fPIC")
    assert job.output(load, "staying.so", LD_LIBRARY_PATH="/absent:") == PINNED


def test_a_pin_that_a_wheel_asks_for_finds_its_own_dependencies(project, channel, tmp_path):
    helper = standins.library(tmp_path / "built/libhelp.so", 1)
    cudnn = standins.library(tmp_path / "built/libcudnn.so.8", PINNED, "-Wl,--no-as-needed,-rpath,$ORIGIN", helper)
    channel.add("cudnn", "8.9.7", {f"lib/{path.name}": path.read_bytes() for path in (helper, cudnn)})
    flags = ["-shared", "-Wl,--no-as-needed", cudnn]
    extension = standins.program(tmp_path / "venv/lib/python3.11/site-packages/pkg/ext.so", "", *flags)
    command = [standins.HOST_PYTHON, "-c", f"import ctypes; print(ctypes.CDLL('{extension}').version())"]
    assert project.write("cudnn: 8.9").output(*command) == PINNED


def test_the_current_folder_stays_when_a_rival_goes(job, stray, load):
    standins.library(job.folder / "libown.so", 7)
    assert job.output(load, "libown.so", LD_LIBRARY_PATH=f"{stray}/lib64:") == "7"


def driver_found(job, **variables):
    return job.shell('readlink "$TRITON_LIBCUDA_PATH/libcuda.so.1"', **variables)


def test_the_driver_is_found_where_the_loader_finds_it(job, load, tmp_path):
    driver = standins.library(tmp_path / "driver" / LIB / "libcuda.so.1", 550, source=standins.DRIVER)
    (tmp_path / "libcuda.so.1").write_bytes(b"\x7fELF\1")
    for path in (f"/absent;{driver.parent}", f"{tmp_path}:{driver.parent}", f"{tmp_path}/driver/$LIB"):
        assert driver_found(job, LD_LIBRARY_PATH=path) == str(driver)
    cache = tmp_path / "ld.so.cache"
    script = 'mount -t tmpfs none /var/cache; /sbin/ldconfig -X -C "$0" "$1"; mount --bind "$0" /etc/ld.so.cache; shift'
    job.wrapper = ["unshare", "--map-root-user", "--mount", "sh", "-ec", f'{script}; exec "$@"', cache, driver.parent]
    assert driver_found(job) == str(driver)
    assert job.output("--isolation", "sealed", load, "libcuda.so.1") == "550"
    stub = standins.library(tmp_path / "stubs/libcuda.so.1", 34)
    (tmp_path / "linked").mkdir()
    (tmp_path / "linked/libcuda.so.1").symlink_to(stub)
    assert driver_found(job, LD_LIBRARY_PATH=tmp_path / "linked") == str(driver)
    job.wrapper[-3:] = [job.wrapper[-3].replace('"$1"', f'{stub.parent} "$1"'), cache, driver.parent]
    assert job.output(load, "libcuda.so.1") == "550"


def test_sealing_keeps_the_order_of_the_hosts_folders(job, load, tmp_path):
    for folder, number in (("first", 1), ("second", 2)):
        standins.library(tmp_path / folder / "libown.so.1", number)
    standins.library(tmp_path / "second/libzzz.so.1", 0)
    (tmp_path / "conf").write_text(f"{tmp_path}/first\n{tmp_path}/second\n")
    script = """mount -t tmpfs none /var/cache; mount --bind "$0/conf" /etc/ld.so.conf
        /sbin/ldconfig -X -C "$0/list"; mount --bind "$0/list" /etc/ld.so.cache; exec "$@" """
    job.wrapper = ["unshare", "--map-root-user", "--mount", "sh", "-ec", script, tmp_path]
    assert job.output("--isolation", "sealed", load, "libown.so.1") == "1"


def test_doctor_reads_the_variables_as_the_loader_does(project, tmp_path):
    source = '#include <stdio.h>\n__attribute__((constructor)) void run(void) { fopen("%s", "w"); }' % (
        tmp_path / "ran"
    )
    standins.library(project.folder / "lib/libcuda.so.1", 0, source=source)
    cudnn = standins.library(tmp_path / "cudnn/libcudnn.so.9.10.0", 0, soname="libcudnn.so.9")
    cudnn.with_name("libcudnn.so.9").symlink_to(cudnn.name)
    (cudnn.parent / "inner").mkdir()
    (project.folder / "link").symlink_to(cudnn.parent / "inner")
    project.write("")
    for variables in (
        {"LD_LIBRARY_PATH": f"/absent;{cudnn.parent};{project.folder}/lib"},
        {"LD_PRELOAD": cudnn},
        {"LD_PRELOAD": cudnn.name, "LD_LIBRARY_PATH": cudnn.parent},
        {"LD_LIBRARY_PATH": f"{tmp_path}/project/link/.."},
    ):
        report = json.loads(project.run("doctor", "--json", **variables).stdout)
        assert [entry["path"] for entry in report["cudnns"] if entry["wins_because"]][:1] == [str(cudnn)]
    assert not (tmp_path / "ran").exists()


def test_a_folder_whose_name_only_begins_like_a_token(job, stray, load, tmp_path):
    (tmp_path / "$LIBS").mkdir()
    assert job.output(load, shutil.copy(stray / "lib64/libcudnn.so.9", tmp_path / "$LIBS")).startswith("refused")


def test_a_wheel_opens_its_own_library_by_origin_in_any_program(job, load, tmp_path):
    package = tmp_path / "venv/lib/python3.11/site-packages/pkg"
    standins.library(package / "libcudart.so.12", 12010)
    source = """#include <dlfcn.h>
        int version(void) { return ((int (*)(void))dlsym(dlopen("$ORIGIN/libcudart.so.12", 2), "version"))(); }"""
    assert job.output(load, standins.program(package / "ext.so", source, "-shared", "-fPIC")) == "12010"


def test_a_file_with_its_whole_version_means_the_pin(job, stray, load, tmp_path):
    assert job.output(load, shutil.copy(stray / "lib64/libcudnn.so.8", tmp_path / "libcudnn.so.8.0.5")) == PINNED


def test_a_rival_behind_a_token_leaves_the_path(job, load, by_lib_token):
    folder = by_lib_token("libcudnn.so.9", "libcudnn.so.9").rpartition("/")[0]
    assert folder not in job.job_variables(LD_LIBRARY_PATH=folder)["LD_LIBRARY_PATH"]


def test_the_guard_cannot_be_kept_out_by_host_keep(job):
    assert "turn the guard off" in job.write(job.everything + "host: {keep: [LD_AUDIT]}").failure("true")


def test_an_entry_with_origin_is_not_judged_by_the_current_folder(job, stray):
    shutil.copytree(stray / "lib64", job.folder / "lib")
    assert job.job_variables(LD_LIBRARY_PATH="$ORIGIN/../lib")["LD_LIBRARY_PATH"].endswith(":$ORIGIN/../lib")


def test_the_guard_holds_after_the_first_thread_has_ended(job, stray, tmp_path):
    source = (
        standins.LOADER.replace("int main", "int load")
        + """
        #include <pthread.h>
        #include <stdlib.h>
        static pthread_t first;
        static void* later(void* arguments) { pthread_join(first, 0); usleep(100000); exit(load(3, arguments)); }
        int main(int count, char** arguments) {
            pthread_t other;
            first = pthread_self();
            pthread_create(&other, 0, later, arguments);
            pthread_exit(0);
        }"""
    )
    result = job.run(
        standins.program(tmp_path / "late", source, "-w", "-include", "unistd.h", "-D_GNU_SOURCE"),
        stray / "lib64/libcudnn.so.8",
    )
    assert result.stdout == f"{PINNED}\n" or (result.returncode, "past the pins" in result.stderr) == (125, True)


def test_a_cache_path_that_ldconfig_misreads_cannot_be_sealed(job, tmp_path):
    assert "holds `=`" in job.failure("--isolation", "sealed", "true", ENVRUN_CACHE=tmp_path / "a=b")


def test_a_link_for_building_means_the_pin_of_its_soname(project, channel, stray, load, tmp_path):
    pinned = standins.library(tmp_path / "built/libcudnn.so.8", PINNED)
    channel.add("cudnn", "8.9.7", {"lib/libcudnn.so.8": pinned.read_bytes()})
    assert project.write("cudnn: 8.9").output(load, stray / "lib64/libcudnn.so") == PINNED


def test_a_semicolon_in_the_manifest_leaves_no_empty_entry(project):
    project.write('env: {LD_LIBRARY_PATH: "/a;${LD_LIBRARY_PATH}"}')
    assert project.job_variables()["LD_LIBRARY_PATH"] == "/a"


def test_an_installation_whose_path_the_loader_would_split(job, tmp_path):
    for part in ("bin", "libexec"):
        shutil.copytree(job.envrun.parents[1] / part, tmp_path / "a:b" / part)
    job.envrun = tmp_path / "a:b/bin/envrun"
    assert "install envrun" in job.failure("trace", "--isolation", "paths", "true")
