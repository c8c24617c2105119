import base64
import bz2
import contextlib
import os
import pty
import random
import shutil
import signal
import tarfile
import threading
import time

import pytest
from channel import PLATFORM, Link, tar_of

NOISE = random.Random(1).randbytes(600_000)


def assert_nothing_was_kept(project):
    assert list(project.cache.glob("v1/bundles/*")) + list(project.cache.glob("v1/tmp/*")) == []
    assert list(project.cache.glob("v1/envs/*")) == []


@pytest.fixture(params=["folder", "http"])
def either_mirror(request):
    if request.param == "http":
        request.getfixturevalue("server")


@pytest.mark.usefixtures("either_mirror")
@pytest.mark.parametrize("suffix", [".conda", ".tar.bz2"])
@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda data: data[:300_000] + bytes([data[300_000] ^ 1]) + data[300_001:], "its SHA-256 is"),
        (lambda data: data[:-1] + bytes([data[-1] ^ 1]), "its SHA-256 is"),
        (lambda data: data[:300_000], "truncated: 300000 bytes"),
        (lambda data: data + b"x", "larger than"),
    ],
    ids=["changed", "last-byte", "truncated", "longer"],
)
def test_a_damaged_archive_is_refused_and_the_next_run_succeeds(project, channel, suffix, damage, cause):
    archive = channel.add("a", "1", {"data": NOISE}, suffix=suffix)
    whole = archive.read_bytes()
    archive.write_bytes(damage(whole))
    assert cause in project.write("packages: [a]").failure("echo", "started")
    assert_nothing_was_kept(project)
    archive.write_bytes(whole)
    assert (project.prefix() / "data").read_bytes() == NOISE


@pytest.mark.usefixtures("either_mirror")
def test_a_missing_mirror_is_named_and_the_next_run_succeeds(project, channel, tmp_path):
    channel.add("a", "1")
    project.write("packages: [a]")
    for expected in ("cannot read the index of conda-forge", "cannot fetch a from"):
        channel.folder.rename(tmp_path / "away")
        message = project.failure("true")
        assert expected in message
        assert "ENVRUN_CONDA_MIRROR" in message
        (tmp_path / "away").rename(channel.folder)
        project.output("lock")
    assert project.output("echo", "started") == "started"


def test_a_server_that_is_down_is_named_without_the_password(project, server):
    server.shutdown()
    server.server_close()
    message = project.write("packages: [a]").failure("true", ENVRUN_CONDA_MIRROR=f"http://me:secret@{server.address}")
    assert server.address in message
    assert "secret" not in message
    assert "secret" not in project.failure("true", http_proxy=f"http://me:secret@x@{server.address}")
    assert "secret" not in project.failure("true", ENVRUN_CONDA_MIRROR=f"me:secret@{server.address}")


def special(kind, target=""):
    entry = tarfile.TarInfo()
    entry.type, entry.linkname = kind, target
    return entry


@pytest.mark.parametrize("suffix", [".conda", ".tar.bz2"])
@pytest.mark.parametrize(
    "entries",
    [
        [("../../../../escaped", "x")],
        [("OUTSIDE/escaped", "x")],
        [("link", Link("OUTSIDE")), ("link/escaped", "x")],
        [("link", Link("../../../.."))],
        [("d/up", Link("..")), ("out", Link("d/up/../../../..")), ("out/escaped", "x")],
        [("here", Link(".")), ("out", Link("here/..")), ("out/escaped", "x")],
        [("d/up", Link("..")), ("out", Link("d/up/.."))],
        [("escaped", special(tarfile.LNKTYPE, "../../../../project/envrun.yaml"))],
    ],
    ids=["dots", "absolute", "through-link", "link", "link-chain", "link-to-self", "chain-alone", "hard-link"],
)
def test_no_entry_leaves_its_bundle(project, channel, tmp_path, suffix, entries):
    def placed(text):
        return text.replace("OUTSIDE", str(tmp_path))

    extra = [(placed(name), Link(placed(what.target)) if isinstance(what, Link) else what) for name, what in entries]
    channel.add("a", "1", suffix=suffix, extra=extra)
    channel.add("b", "1")
    assert "outside the bundle" in project.write("packages: [a]").failure("true")
    assert list(tmp_path.rglob("escaped")) == []
    assert_nothing_was_kept(project)
    assert project.write("packages: [b]").output("echo", "started") == "started"


def test_a_device_or_a_listed_path_outside_is_refused(project, channel):
    channel.add("a", "1", extra=[("pipe", special(tarfile.FIFOTYPE))])
    channel.add("b", "1", info={"paths.json": '{"paths": [{"_path": "../../x"}]}'})
    assert "neither a file" in project.write("packages: [a]").failure("true")
    assert "outside the bundle" in project.write("packages: [b]").failure("true")


@pytest.mark.parametrize("options", [{}, {"streamed": True}, {"suffix": ".tar.bz2"}], ids=["conda", "streamed", "bz2"])
def test_every_kind_of_entry_arrives(project, channel, options):
    files = {
        "数据/é e\u0301": NOISE + b"PK\7\x08" + NOISE[::-1],
        "empty": "",
        "x" * 200: "long",
        "bin/run": "#!/bin/sh\n",
    }
    channel.add("a", "1", files | {"twin": special(tarfile.LNKTYPE, "bin/run")}, **options)
    prefix = project.write("packages: [a]").prefix()
    for name, content in files.items():
        assert (prefix / name).read_bytes() == (content.encode() if isinstance(content, str) else content)
    assert (prefix / "twin").stat().st_mode & 0o777 == (0o555 if PLATFORM == "linux-64" else 0o444)
    assert (prefix / "empty").stat().st_mode & 0o777 == 0o444
    assert time.time() - (prefix / "empty").stat().st_mtime < 600


def test_offline_uses_the_cache_and_no_network(project, channel, server):
    channel.add("a", "1")
    assert "offline" in project.write("packages: [a]").failure("--offline", "true")
    project.output("lock")
    server.requests.clear()
    assert "cannot fetch a" in project.failure("true", ENVRUN_OFFLINE="1")
    assert server.requests == []
    project.output("fetch")
    shutil.rmtree(project.cache / "v1/envs")
    assert project.output("--offline", "echo", "started") == "started"


def test_netrc_is_used(project, channel, server, tmp_path):
    channel.add("a", "1")
    (tmp_path / "home").mkdir()
    (tmp_path / "home/.netrc").write_text("machine 127.0.0.1 login me password secret\n")
    seen = set()
    server.intercept = lambda handler: seen.add(handler.headers["Authorization"])
    project.write("packages: [a]").output("fetch")
    assert seen == {"Basic " + base64.b64encode(b"me:secret").decode()}


def test_many_first_runs_at_once_download_each_file_once(project, channel, server):
    names = [f"p{i}" for i in range(20)]
    for name in names:
        channel.add(name, "1", {name: NOISE[:50_000]})
    project.write(f"packages: [{', '.join(names)}]")
    runs = [project.start("printenv", "ENVRUN_PREFIX") for _ in range(8)]
    (prefix,) = {run.communicate(timeout=120)[0].strip() for run in runs}
    assert [(project.local(prefix) / name).read_bytes() for name in names] == [NOISE[:50_000]] * len(names)
    assert sum(name.endswith(".conda") for _, name, _ in server.requests) == len(names)


def hold_halfway(server, archive):
    """Returns two events: the first is set when half of the archive has been sent, the second sends the rest."""
    halfway, go_on, data = threading.Event(), threading.Event(), archive.read_bytes()

    def answer(handler):
        if not handler.path.endswith(archive.name) or go_on.is_set():
            return False
        handler.send_response(200)
        handler.end_headers()
        handler.wfile.write(data[: len(data) // 2])
        halfway.set()
        go_on.wait(60)
        with contextlib.suppress(OSError):
            handler.wfile.write(data[len(data) // 2 :])
        return True

    server.intercept = answer
    return halfway, go_on


@pytest.mark.linux
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_unpacking_keeps_pace_with_the_download_and_may_be_interrupted(project, channel, server, ending):
    archive = channel.add("a", "1", {"first": NOISE, "second": random.Random(2).randbytes(6_000_000)})
    halfway, go_on = hold_halfway(server, archive)
    run = project.write("packages: [a]").start("true", options={"preexec_fn": lambda: signal.signal(2, signal.SIG_DFL)})
    assert halfway.wait(60)
    deadline = time.monotonic() + 60
    while not list(project.cache.glob("v1/tmp/*/first")):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    run.send_signal(ending)
    run.communicate(timeout=60)
    assert run.returncode == -ending
    assert list(project.cache.glob("v1/bundles/*")) == []
    if ending == signal.SIGINT:
        assert_nothing_was_kept(project)
    go_on.set()
    assert (project.prefix() / "first").read_bytes() == NOISE


@pytest.mark.linux
def test_bars_on_a_terminal_and_plain_lines_in_a_log(project, channel, server):
    _, go_on = hold_halfway(server, channel.add("a", "1", {"data": NOISE}))
    screen, terminal = pty.openpty()
    run = project.write("packages: [a]").start("true", options={"stderr": terminal}, NO_COLOR="1")
    os.close(terminal)
    shown = b""
    while b"% of 60" not in shown:
        shown += os.read(screen, 4096)
    go_on.set()
    run.communicate(timeout=60)
    os.close(screen)
    assert b"\x1b[1m" not in shown
    shutil.rmtree(project.cache)
    assert project.run("true").stderr.startswith("envrun: fetching 1 bundle (60")


def test_a_second_name_for_a_file_of_the_recipe(project, channel):
    extra = [("info/recipe/LICENSE", "text"), ("LICENSE", special(tarfile.LNKTYPE, "info/recipe/LICENSE"))]
    channel.add("a", "1", suffix=".tar.bz2", extra=extra)
    project.write(f"packages: [conda-forge/{PLATFORM}::a]").output("fetch")
    assert next(project.cache.glob("v1/bundles/*/LICENSE")).read_text() == "text"


def test_bzip2_in_many_blocks_and_streams_and_with_a_false_mark(project, tmp_path):
    # A block lists the bytes that it has, one bit each, and for these that list reads as the mark of a block.
    alphabet = [number for number in range(48) if 0x314159265359 >> (47 - number) & 1]
    chance = random.Random(4)
    marked = b"".join(bytes(chance.sample(alphabet, len(alphabet))) for _ in range(20_000))
    files = {"marked": marked, "noise": NOISE, "zeros": bytes(20_000_000)}
    tar = tar_of(files.items())
    (tmp_path / "a.tar.bz2").write_bytes(
        bz2.compress(tar[:700_001], 1) + bz2.compress(b"") + bz2.compress(tar[700_001:])
    )
    folder = project.write("bundles: [{name: a, path: ../a.tar.bz2}]").prefix() / "opt/a"
    assert [name for name, content in files.items() if (folder / name).read_bytes() != content] == []
    for length in (200_000, 500_000):
        (tmp_path / "a.tar.bz2").write_bytes(bz2.compress(tar, 1)[:length])
        assert "cannot unpack a" in project.failure("true")
