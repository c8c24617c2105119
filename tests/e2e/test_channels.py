"""Which channel and folder a package comes from, and what an index may say."""

import pytest
from channel import PLATFORM, Channel, compress
from web import Server


@pytest.fixture
def two(tmp_path, channel):
    """A second channel. Both have `dep`."""
    other = Channel(tmp_path / "mirror/two")
    channel.add("dep", "1")
    other.add("dep", "2")
    return other


def lock(project, packages):
    return project.write(f"channels: [conda-forge, two]\npackages: {packages}").locked()


@pytest.mark.usefixtures("two")
@pytest.mark.parametrize("spec", ["two::dep", "TWO::dep", "tw*::dep", "two:ns:dep", "dep[channel=^t.o$]"])
def test_a_requirement_names_its_channel(project, spec):
    assert lock(project, [spec]) == {"dep": "2-0"}


def test_the_channel_holds_for_a_pinned_package_too(project, channel, two):
    for source, build in ((channel, "first"), (two, "second")):
        source.add("cudatoolkit", "11.8.0", build=build)
    manifest = "cuda: {version: 11.8, components: [cudart]}\nchannels: [conda-forge, two]\npackages: [two::cudatoolkit]"
    assert project.write(manifest).locked()["cudatoolkit"] == "11.8.0-second"


@pytest.mark.usefixtures("two")
def test_two_channels_for_one_name(project):
    project.write("channels: [conda-forge, two]\npackages: [conda-forge::dep, two::dep]")
    assert "wanted from both conda-forge and two" in project.failure("lock")


@pytest.mark.usefixtures("two")
def test_a_record_that_names_a_channel(project, channel):
    channel.add("a", "1", depends=["two::dep"])
    assert "needs two::dep" in project.write("channels: [conda-forge, two]\npackages: [a]").failure("lock")
    assert lock(project, ["a", "two::dep"])["dep"] == "2-0"


def test_a_requirement_names_its_folder(project, channel, two):
    two.add("dep", "3", subdir="noarch")
    channel.add("dep", "0.5", subdir="noarch")
    assert lock(project, ["conda-forge/noarch::dep"]) == {"dep": "0.5-0"}
    assert lock(project, ["two/linux-64::dep"]) == {"dep": "2-0"}


@pytest.mark.parametrize(("name", "data"), [("repodata.json", b""), ("repodata.json.zst", compress("zstd", b""))])
@pytest.mark.parametrize("served", [False, True])
def test_an_empty_index(request, project, channel, name, data, served):
    channel.add("a", "1")
    (channel.folder / "noarch").mkdir()
    (channel.folder / "noarch" / name).write_bytes(data)
    if served:
        request.getfixturevalue("server")
    assert project.write("packages: [a]").locked() == {"a": "1-0"}


def test_a_channel_with_only_noarch_on_the_first_mirror(project, channel, server, tmp_path):
    channel.add("a", "1", subdir="noarch")
    with Server(tmp_path / "nothing") as empty:
        project.variables["ENVRUN_CONDA_MIRROR"] += f"|http://{empty.address}"
        assert project.write("packages: [a]").locked() == {"a": "1-0"}


def test_a_channel_that_builds_on_another(project, two):
    two.indexes[PLATFORM]["info"]["channel_relations"] = {"base": "../conda-forge"}
    two.write_index(PLATFORM)
    two.add("other", "1", subdir="noarch")
    for channels, is_told in (("two", True), ("two, conda-forge", True), ("conda-forge, two", False)):
        errors = project.write(f"channels: [{channels}]\npackages: [dep]").run("lock").stderr
        assert ("builds on the channel at ../conda-forge" in errors) == is_told


def test_as_of_goes_by_when_the_channel_took_a_package_in(project, channel):
    channel.add("a", "1", timestamp=1500000000_000)
    channel.add("a", "2", timestamp=1500000000_000, indexed_timestamp=1700000000_000)
    assert project.write("as-of: 2021-06-01\npackages: [a]").locked() == {"a": "1-0"}


def test_what_a_lock_assumes_of_windows(project, channel):
    channel.add("a", "1", subdir="win-64", depends=["__win >=10.0.17763"])
    channel.add("a", "2", subdir="win-64", depends=["__win >=10.0.22000"])
    assert project.write("platforms: [win-64]\npackages: [a]").locked() == {"a": "1-0"}
    assert "not every machine" in project.write("platforms: [win-64]\npackages: [a=2]").failure("lock")


def test_windows_has_no_glibc(project, channel):
    channel.add("a", "1", subdir="noarch", build="win", depends=["__win"])
    channel.add("a", "1", subdir="noarch", build="linux", build_number=1, depends=["__glibc >=2.17"])
    assert project.write("platforms: [win-64]\npackages: [a]").locked() == {"a": "1-win"}


def test_a_mirror_that_lacks_noarch_gives_way_to_a_whole_one(project, channel, server, tmp_path):
    for source in (channel, whole := Channel(tmp_path / "whole/conda-forge")):
        source.add("a", "1")
    whole.add("a", "2", subdir="noarch")
    with Server(tmp_path / "whole") as second:
        project.variables["ENVRUN_CONDA_MIRROR"] += f"|http://{second.address}"
        assert project.write("packages: [a]").locked() == {"a": "2-0"}


@pytest.mark.usefixtures("server")
def test_offline_an_index_that_was_never_fetched_is_not_an_empty_one(project, channel):
    channel.add("a", "1", subdir="noarch")
    project.write("platforms: [linux-64]\npackages: [a]").output("lock")
    project.lock.unlink()
    assert project.locked("--offline") == {"a": "1-0"}
    assert "offline" in project.write("platforms: [win-64]\npackages: [a]").failure("lock", "--offline")


def test_a_refusal_does_not_cost_the_index_that_was_fetched(project, channel, server):
    channel.add("a", "1")
    project.write("packages: [a]").output("lock")
    project.lock.unlink()
    server.intercept = lambda handler: handler.answer(403)
    project.failure("lock")
    assert project.locked("--offline") == {"a": "1-0"}


def test_a_record_is_not_taken_for_another_name(project, channel):
    channel.add("x", "2.0-1")
    assert "no package `x-2.0`" in project.write("packages: [x-2.0]").failure("lock")


def test_a_record_that_rules_itself_out_or_spells_a_name_loosely(project, channel, two):
    channel.add("a", "1", depends=[" DEP"])
    channel.add("a", "2", constrains=["a <2"])
    assert lock(project, ["a", "*o*::dep", "two::dep"]) == {"a": "1-0", "dep": "2-0"}


@pytest.mark.linux
@pytest.mark.parametrize(
    ("pins", "need"), [("cudnn: host", "cudnn >=8"), ("cuda: 11.3\ncompiler: host", "cuda-cudart")]
)
def test_a_need_for_what_is_supplied_counts_as_met(project, channel, pins, need):
    channel.add(need.split()[0], "12.4")
    channel.add("app", "1", depends=[need])
    assert project.write(f"{pins}\npackages: [app]").locked() == {"app": "1-0"}
