import pytest
import standins
from channel import PLATFORM, Channel, compress


def test_the_best_build_is_locked(project, channel):
    channel.add("a", "1.9")
    channel.add("a", "1.10", build="old")
    channel.add("a", "1.10", build="new", build_number=1, suffix=".tar.bz2")
    channel.add("a", "1.10", build="new", build_number=1, depends=["b >=2"])
    channel.add("a", "2", track_features="debug")
    channel.add("b", "2", subdir="noarch", constrains=["c <2"])
    channel.add("c", "1")
    channel.add("c", "2")
    assert project.write("packages: [a]").locked() == {"a": "1.10-new", "b": "2-0"}
    assert project.write("packages: [a, c]").locked()["c"] == "1-0"


def test_an_unpinned_python_is_the_newest_that_fits(project, channel):
    for minor, timestamp in ((9, 3), (10, 1), (11, 2)):
        channel.add("python", f"3.{minor}")
        channel.add("numpy", "2", build=f"py3{minor}", depends=[f"python 3.{minor}.*"], timestamp=timestamp)
    channel.add("python", "3.12")
    assert project.write("packages: [numpy]").locked() == {"numpy": "2-py311", "python": "3.11-0"}


def test_an_edit_moves_only_what_it_must(project, channel):
    for name in "abc":
        channel.add(name, "1")
    project.write("packages: [a, b, c]").locked()
    for name in "abc":
        channel.add(name, "2")
    channel.add("fits", "1", depends=["a"])
    channel.add("fits", "2", depends=["a >=2"])
    channel.add("forces", "1", depends=["b >=2"])
    project.write("packages: [a, b, c, fits, forces]")
    assert project.locked() == {"a": "1-0", "b": "2-0", "c": "1-0", "fits": "1-0", "forces": "1-0"}
    assert project.locked("--update", "fits") == {"a": "2-0", "b": "2-0", "c": "1-0", "fits": "2-0", "forces": "1-0"}
    assert project.locked("--update")["c"] == "2-0"
    assert project.write("packages: [c]").locked() == {"c": "2-0"}
    assert "no such package" in project.failure("lock", "--update", "a")


def test_keys_that_do_not_reach_the_solver_need_no_mirror(project, channel, tmp_path):
    channel.add("a", "1")
    channel.add("b", "1")
    project.write("packages: [a, b]").output("fetch")
    before = project.lock.read_bytes()
    project.write("# note\nPackages: [b, a]\nenv: {X: y}")
    assert project.output("--locked", "printenv", "X", ENVRUN_CONDA_MIRROR=tmp_path / "gone") == "y"
    assert project.lock.read_bytes() == before


def test_locked_refuses_to_write_or_change_the_lock(project, channel):
    channel.add("a", "1")
    assert "--locked forbids writing" in project.write("packages: [a]").failure("--locked", "true")
    project.output("true")
    before = project.lock.read_bytes()
    assert "now asks for `package a<2`" in project.write("packages: [a<2]").failure("--locked", "true")
    assert project.lock.read_bytes() == before


def test_a_damaged_lock_is_refused_and_left_alone(project):
    project.write("").lock.write_text("<<<<<<< HEAD\nenvrun-lock: 1\n")
    assert "envrun.lock:" in project.failure("true")
    assert project.lock.read_text().startswith("<<<<<<<")


def test_a_conflict_is_told_in_the_manifests_words(project, channel):
    channel.add("python", "3.8")
    channel.add("python", "3.12")
    channel.add("numpy", "1.24", depends=["python"])
    channel.add("numpy", "2.1", depends=["python >=3.10"])
    channel.add("cmake", "3")
    assert project.write("python: 3.8\npackages:\n  - cmake\n  - numpy>=2\n").failure("lock") == (
        f"envrun: error: envrun.yaml:4: `python: 3.8` (line 1) and `numpy>=2` (line 4) clash on {PLATFORM}\n"
        "  cause: numpy 2.1 needs python >=3.10\n"
        "  hint: in place of `numpy>=2`, version 1.24 would do\n"
    )
    assert "`numpy<2` (line 1) and `numpy>2` (line 1) clash" in project.write("packages: [numpy<2, numpy>2]").failure(
        "lock"
    )
    assert "`python: host` (line 1) and `numpy`" in project.write("python: host\npackages: numpy").failure("lock")
    assert not project.lock.exists()


def test_what_does_not_exist_is_named_with_what_does(project, channel):
    channel.add("python", "3.9.1")
    channel.add("python", "3.10.4")
    channel.add("cuda-version", "12.4")
    channel.add("broken", "1", depends=["absent"])
    message = project.write("\npython: 3.1").failure("lock")
    assert "envrun.yaml:2: no version" in message
    assert "did you mean 3.10?" in message
    assert "3.9 or 3.10" in project.write("python: 3.11").failure("lock")
    assert "such as 12.4" in project.write("cuda: 12.7").failure("lock")
    assert "did you mean `python`?" in project.write("packages: [pyhton]").failure("lock")
    assert "broken 1 needs absent, which no channel has" in project.write("packages: [broken]").failure("lock")


@pytest.mark.linux
def test_glibc_bounds_the_packages(project, channel):
    channel.add("a", "1", depends=["__glibc >=2.17"])
    channel.add("a", "2", depends=["__glibc >=2.28"])
    channel.add("a", "3", constrains=["__glibc >=2.34"])
    channel.add("a", "4", depends=["__archspec 1 x86_64_v4"])
    assert project.write("packages: [a]").locked() == {"a": "2-0"}
    assert project.write("packages: [a]\nglibc: 2.17").locked() == {"a": "1-0"}
    assert "`glibc: 2.28` (the default)" in project.write("packages: [a=3]").failure("lock")
    assert "write `glibc: 2." in project.write("packages: [a]\nglibc: 2.99").failure("true")


def add_two_cuda_releases(channel):
    for release, bound in (("12.4", "12.5"), ("12.9", "12.10")):
        channel.add("cuda-version", release)
        channel.add("libnvjitlink-dev", release, depends=[f"cuda-version >=12,<{bound}.0a0"])


def test_every_cuda_part_stays_within_the_release(project, channel):
    add_two_cuda_releases(channel)
    assert project.write("cuda: {version: 12.4, components: nvjitlink}").locked()["libnvjitlink-dev"] == "12.4-0"
    assert project.write("cuda: {version: 12, components: nvjitlink}").locked()["cuda-version"] == "12.4-0"
    assert project.locked("--update", "cuda")["libnvjitlink-dev"] == "12.9-0"
    project.lock.unlink()
    assert project.write("packages: [libnvjitlink-dev, cuda-version=12.4]").locked()["libnvjitlink-dev"] == "12.4-0"


def test_a_pinned_cuda_takes_the_gpu_build_or_says_that_it_could_not(project, channel):
    add_two_cuda_releases(channel)
    channel.add("pytorch", "2.5", build="cuda124", depends=["__cuda", "cuda-version 12.4"])
    channel.add("pytorch", "2.9", build="cpu")
    manifest = "cuda: {version: %s, components: nvjitlink}\npackages: [pytorch]"
    assert project.write("packages: [pytorch]").locked()["pytorch"] == "2.9-cpu"
    assert project.write(manifest % "12.4").locked()["pytorch"] == "2.5-cuda124"
    assert "pytorch is locked to a CPU build" in project.write(manifest % "12.9").run("lock").stderr
    assert "with no `cuda`" in project.write("packages: [pytorch=2.5]").failure("lock")


@pytest.mark.linux
def test_the_compiler_follows_nvcc(job):
    locked = job.write(job.cuda).locked()
    assert (locked["gxx_impl_linux-64"], locked["sysroot_linux-64"]) == ("13.1-0", "2.28-0")
    assert "write `compiler: gcc 13`" in job.write(job.cuda + "compiler: gcc 14").failure("lock")
    assert "gxx_impl_linux-64" not in job.write(job.cuda + "compiler: host").locked()
    assert "gxx_impl_linux-64" not in job.write("cuda: {version: 12.4, components: cudart}").locked()


@pytest.mark.linux
def test_with_the_hosts_cuda_a_cudnn_comes_alone(job):
    assert "libcublas" in job.write("cudnn: 8.9").locked()
    assert "libcublas" not in job.write("cudnn: 8.9\ncuda: host").locked()


@pytest.mark.linux
def test_a_lock_holds_nothing_of_the_machine(job, tmp_path, gpu_mirror):
    job.output("lock")
    plain = job.lock.read_text()
    job.lock.unlink()
    driver = standins.library(tmp_path / "driver/libcuda.so.1", 550, source=standins.DRIVER)
    job.output("lock", LD_LIBRARY_PATH=driver.parent, CONDA_OVERRIDE_CUDA="11.0", ENVRUN_CACHE=tmp_path / "other")
    assert job.lock.read_text() == plain
    assert gpu_mirror.name not in plain


@pytest.mark.linux
def test_platforms(project, channel):
    channel.add("a", "1", depends=["__linux"])
    channel.add("a", "2", subdir="win-64", depends=["__win"])
    assert "does not list linux-64" in project.write("packages: [a]\nplatforms: [win-64]").failure("true")
    project.output("lock")
    project.write("packages: [a]").output("true")
    assert "win-64/a-2" in project.lock.read_text()
    assert "linux-64/a-1" in project.lock.read_text()
    project.write("packages: [a]\nplatforms: [linux-64]").output("true")
    assert "win-64" not in project.lock.read_text()


def test_a_name_comes_from_the_first_channel_that_has_it(project, channel):
    channel.add("a", "2")
    Channel(channel.folder.parent / "lab").add("a", "1")
    assert project.write("channels: [lab, conda-forge]\npackages: [a]").locked() == {"a": "1-0"}
    assert project.write("channels: [lab, conda-forge]\npackages: [conda-forge::a]").locked() == {"a": "2-0"}


def test_records_that_cannot_be_used_are_passed_over(project, channel):
    for version in "1234":
        channel.add("a", version)
    index = channel.indexes[PLATFORM]
    index["v3"] = {"conda": {"a-2-0": index["packages.conda"].pop("a-2-0.conda")}}
    index["packages.conda"]["a-3-0.conda"]["depends"] = ['b[when="python<3"]']
    index["packages.conda"]["a-4-0.conda"]["sha256"] = None
    channel.write_index(PLATFORM)
    assert project.write("packages: [a]").locked() == {"a": "2-0"}


def test_an_index_is_downloaded_only_when_it_has_changed(project, channel, server):
    channel.add("a", "1")
    index = channel.folder / f"{PLATFORM}/repodata.json"
    index.with_suffix(".json.zst").write_bytes(compress("zstd", index.read_bytes()))
    project.write("packages: [a]").locked()
    project.locked("--update")
    assert [status for folder, _, status in server.requests if folder == PLATFORM] == [200, 304]
    server.requests.clear()
    assert project.write("packages: [a<2]").locked("--offline") == {"a": "1-0"}
    assert server.requests == []


def test_an_entity_tag_is_sent_back(project, channel, server):
    channel.add("a", "1")
    tags = []

    def answer(handler):
        if not handler.path.endswith(f"{PLATFORM}/repodata.json"):
            return False
        tags.append(handler.headers["If-None-Match"])
        handler.send_response(304 if tags[-1] else 200)
        handler.send_header("ETag", '"v1"')
        handler.end_headers()
        handler.wfile.write(b"" if tags[-1] else (channel.folder / f"{PLATFORM}/repodata.json").read_bytes())
        return True

    server.intercept = answer
    project.write("packages: [a]").locked()
    assert project.locked("--update") == {"a": "1-0"}
    assert tags == [None, '"v1"']


def test_an_index_that_is_not_one_is_refused(project, channel):
    channel.add("a", "1")
    index = channel.folder / f"{PLATFORM}/repodata.json"
    for text in ("<html>Sign in</html>", index.read_text()[:-40]):
        index.write_text(text)
        assert "cannot read the index of conda-forge" in project.write("packages: [a]").failure("lock")


def test_as_of_leaves_out_later_packages_but_not_the_pins(project, channel):
    midnight = 1622592000_000
    for version, timestamp in (("1", midnight - 1), ("2", midnight)):
        channel.add("a", version, timestamp=timestamp)
    channel.add("python", "3.8.20", timestamp=midnight, depends=["openssl"])
    channel.add("openssl", "3", timestamp=midnight)
    assert project.write("packages: [a]").locked()["a"] == "2-0"
    locked = project.write("as-of: 2021-06-01\npython: 3.8\npackages: [a]").locked()
    assert locked == {"a": "1-0", "openssl": "3-0", "python": "3.8.20-0"}
    assert "or move `as-of: 2021-06-01`" in project.write("as-of: 2021-06-01\npackages: [a>1]").failure("lock")
    assert "is not a date" in project.write("as-of: 01/06/2021").failure("lock")
