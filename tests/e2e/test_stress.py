"""Kills, crowds, bad networks and purges. `./dev stress` runs them at full scale,  and CI at a small one."""

import fcntl
import hashlib
import json
import os
import random
import shutil
import signal
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import standins
from channel import Relocated

IS_FULL = os.environ.get("ENVRUN_STRESS") == "full"
# Makes flock fail with the given error, or with 0 do nothing, in a program that is static too.
NO_FLOCK = r"""
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>
int main(int count, char** arguments) {
    struct sock_filter steps[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_flock, 0, 1),
        BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | atoi(arguments[1])), BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)};
    struct sock_fprog filter = {4, steps};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter)) return 99;
    return execv(arguments[2], arguments + 2);
}"""
CHECK = 'cd "$ENVRUN_PREFIX" && cat sums/* | sha256sum -c --quiet'


def scaled(small, full):
    return full if IS_FULL else small


@pytest.fixture
def crowded(project, channel):
    """A project whose job, CHECK, reads every file of its environment."""
    chance, project.names = random.Random(5), [f"p{i}" for i in range(scaled(6, 20))]
    for name in project.names:
        files = {f"{name}/{i % 7}/{i}": chance.randbytes(chance.randrange(20_000)) for i in range(scaled(50, 100))}
        sums = "".join(f"{hashlib.sha256(data).hexdigest()}  {path}\n" for path, data in files.items())
        channel.add(name, "1", files | {f"sums/{name}": sums, f"moved/{name}": Relocated("text")})
    project.check = ["sh", "-c", f"{CHECK} && ls sums moved | wc -l | grep -qx {2 * len(project.names) + 3}"]
    return project.write(f"packages: [{', '.join(project.names)}]")


def without_flock(project, tmp_path, error):
    if error is not None:
        project.wrapper = [standins.program(tmp_path / "no-flock", NO_FLOCK), str(error)]


@pytest.mark.usefixtures("server")
def test_kills_at_random_moments(crowded):
    began = time.monotonic()
    crowded.output(*crowded.check)
    length, chance, killed = time.monotonic() - began, random.Random(6), 0
    while killed < scaled(12, 200):
        shutil.rmtree(crowded.cache)
        crowded.lock.unlink()
        # Sometimes the run that picks up the pieces is killed too.
        for _ in range(chance.choice([1, 1, 2, 3])):
            run = crowded.start(*crowded.check)
            time.sleep(chance.uniform(0, length))
            run.kill()
            errors = run.communicate(timeout=60)[1]
            assert run.returncode in (0, -signal.SIGKILL), errors
            killed += run.returncode != 0
        crowded.output(*crowded.check)
        crowded.output("verify")
    print(f"{killed} kills", end=" ")


@pytest.mark.parametrize("flock_error", [None, 37, 0], ids=["flock-works", "flock-fails", "flock-does-nothing"])
def test_simultaneous_first_runs(crowded, server, tmp_path, flock_error):
    without_flock(crowded, tmp_path, flock_error)
    runs = [crowded.start(*crowded.check) for _ in range(scaled(8, 64))]
    assert [errors for run in runs if (errors := run.communicate(timeout=600)) and run.returncode != 0] == []
    print(f"{len(runs)} runs, {len(server.bodies)} downloads of {len(crowded.names)} files", end=" ")
    assert flock_error is not None or len(server.bodies) == len(crowded.names)
    crowded.output("verify", "--all")


@pytest.mark.parametrize("across_runs", [False, True])
def test_a_download_that_is_cut_goes_on_where_it_was(project, channel, server, across_runs):
    size = channel.add("a", "1", {"data": random.Random(7).randbytes(scaled(3, 100) * 10**6)}).stat().st_size
    cut, was_cut = size * 9 // 10, threading.Event()

    def answer(handler):
        start = int((handler.headers["Range"] or "bytes=0-")[6:].split("-")[0])
        if handler.is_archive() and start == cut:
            was_cut.set()
            if not across_runs:
                server.intercept = lambda _: False
            return across_runs and handler.answer(400)
        return handler.is_archive() and (
            handler.answer(400) if across_runs and start > cut else handler.send_file(stop_at=cut)
        )

    server.intercept = answer
    project.write("packages: [a]")
    if across_runs:
        project.failure("fetch")
        server.intercept = lambda _: False
    project.output("fetch")
    again = sum(server.bodies) - cut
    print(f"{again / size:.1%} fetched after the cut", end=" ")
    assert was_cut.is_set()
    assert again <= size * 0.15


@pytest.mark.parametrize("sends_half", [True, False] if IS_FULL else [True], ids=lambda half: f"sends-half-{half}")
def test_a_stall_is_left(project, channel, server, sends_half):
    channel.add("a", "1", {"data": random.Random(8).randbytes(100_000)})
    asked, is_over = [], threading.Event()

    def stall(handler):
        if sends_half:
            handler.send_file(stop_at=50_000)
        asked.append(time.monotonic())
        return is_over.wait(100)

    server.on_archives(stall, lambda _: asked.append(time.monotonic()))
    project.write("packages: [a]").output("fetch")
    is_over.set()
    print(f"left after {asked[1] - asked[0]:.1f} s", end=" ")
    assert not IS_FULL or asked[1] - asked[0] < 20


@pytest.mark.parametrize(("status", "seconds"), [(429, scaled(1, 8)), (503, scaled(1, 8)), (503, None)])
def test_a_busy_server_is_waited_out(project, channel, server, status, seconds):
    channel.add("a", "1")
    project.write("packages: [a]").output("lock")
    asked, headers = [], {"Retry_After": seconds} if seconds else {}

    def refuse(handler):
        asked.append(time.monotonic())
        return handler.answer(status, **headers)

    server.on_archives(refuse, refuse, lambda _: asked.append(time.monotonic()))
    project.output("fetch")
    assert min(asked[1] - asked[0], asked[2] - asked[1]) >= (seconds or 0.25)


@pytest.mark.usefixtures("server")
@pytest.mark.parametrize("flock_error", [None, 37], ids=["flock-works", "flock-fails"])
def test_cleaning_in_a_loop_breaks_no_install_and_no_job(crowded, tmp_path, flock_error):
    without_flock(crowded, tmp_path, flock_error)

    def work(number):
        manifest = crowded.folder / f"{number}.yaml"
        for turn in range(scaled(3, 25)):
            names = random.Random(number * 100 + turn).sample(crowded.names, 3)
            manifest.write_text(f"packages: [{', '.join(names)}]")
            crowded.output("--manifest", manifest, "sh", "-c", f"{CHECK} && sleep 0.2 && {CHECK}")

    removed = 0
    with ThreadPoolExecutor() as pool:
        workers = [pool.submit(work, number) for number in range(4)]
        while not all(worker.done() for worker in workers):
            removed += len(json.loads(crowded.output("cache", "clean", "--max-size", "0", "--json"))["removed"])
        assert [worker.result() for worker in workers] == [None] * 4
    print(f"{removed} things removed", end=" ")
    assert (removed > 0) == (flock_error is None)


def test_cleaning_races_with_short_jobs_in_one_environment(project, channel):
    channel.add("a", "1", {"data": "whole"})
    project.write("packages: [a]").output("lock")

    def work(_):
        for turn in range(scaled(20, 1000)):
            assert project.shell('cat "$ENVRUN_PREFIX/data"') == "whole"
            time.sleep(0.003 * (turn % 7))

    with ThreadPoolExecutor() as pool:
        workers = [pool.submit(work, number) for number in range(3)]
        while not all(worker.done() for worker in workers):
            project.output("cache", "clean", "--max-size", "0")
        assert [worker.result() for worker in workers] == [None] * 3


def test_cleaning_leaves_an_environment_that_an_install_is_looking_at(crowded):
    root = crowded.prefix().parent
    with (crowded.cache / "v1/locks" / root.name.removesuffix("-0")).open() as turn:
        fcntl.flock(turn, fcntl.LOCK_EX)
        crowded.output("cache", "clean", "--max-size", "0")
        assert root.exists()
    crowded.output("cache", "clean", "--max-size", "0")
    assert not root.exists()


def test_a_hidden_edit_is_found_and_repaired(crowded):
    victim = crowded.prefix() / "p1/3/3"
    before = victim.stat()
    victim.chmod(0o644)
    victim.write_bytes(bytes(before.st_size))
    victim.chmod(0o444)
    os.utime(victim, ns=(before.st_atime_ns, before.st_mtime_ns))
    result = crowded.run("verify")
    assert (result.returncode, f"changed {victim}" in result.stdout) == (1, True)
    crowded.output("verify", "--repair")
    crowded.output(*crowded.check)
    crowded.output("verify", "--all")


@pytest.mark.parametrize("seed", range(scaled(3, 30)))
def test_a_cache_that_has_lost_one_file_in_a_hundred_is_repaired(crowded, seed):
    prefix = crowded.prefix()
    files = sorted(path for path in crowded.cache.rglob("*") if path.is_file())
    lost = random.Random(seed).sample(files, len(files) // 100 + 1)
    for path in lost:
        path.unlink()
    found = crowded.run("verify", "--all").stdout
    described = any(path.is_file() for path in crowded.cache.glob("v1/envs/*"))
    if described and (prefix.parent / ".envrun-record").exists():
        assert [path for path in lost if path.is_relative_to(prefix) and str(path) not in found] == []
    crowded.output("verify", "--all", "--repair")
    crowded.output(*crowded.check)
    crowded.output("verify", "--all")


def test_a_full_disk_is_a_clear_error_and_loses_nothing(crowded):
    crowded.cache.mkdir()
    sizes = [f"{size}k" for size in range(64, scaled(7000, 40_000), scaled(1100, 700))]
    script = """mount -t tmpfs none "$ENVRUN_CACHE"; for size in $SIZES; do
                    mount -o remount,size=$size "$ENVRUN_CACHE" 2>/dev/null || continue
                    "$@" 2>errors && continue
                    [ $? = 125 ] && grep -q 'free some space' errors || { cat errors; exit 1; }; echo full
                done; mount -o remount,size=1g "$ENVRUN_CACHE"; "$@" && "$1" verify --all >&2"""
    command = ["unshare", "--map-root-user", "--mount", "sh", "-ec", script, "-", crowded.envrun, *crowded.check]
    variables = crowded.variables | {"SIZES": " ".join(sizes)}
    result = subprocess.run(command, cwd=crowded.folder, env=variables, capture_output=True, text=True)
    assert (result.returncode, set(result.stdout.split())) == (0, {"full"}), result.stdout + result.stderr
