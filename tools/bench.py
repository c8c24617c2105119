"""Times envrun, pixi and micromamba in one run, on the same files from nginx on loopback."""

import contextlib
import json
import os
import shlex
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mirror import (
    BUILD,
    ENVRUN,
    MIRROR,
    REFERENCE,
    REFERENCE_SPECS,
    add_to_mirror,
    fetch,
    fresh_folder,
    micromamba,
    variables,
)

PIXI = BUILD / "pixi/bin/pixi"


@dataclass
class Tool:
    """Shell commands, run in the benchmark's folder."""

    name: str
    first_run: str
    warm_run: str
    forget_environment: str
    forget_checkout: str
    cache: str


@contextlib.contextmanager
def serve(work: Path) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    temporary = "".join(f"{kind}_temp_path nginx-tmp;" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (work / "nginx.conf").write_text(
        f"daemon off; master_process off; pid nginx.pid; events {{}} http {{ access_log off; sendfile on; {temporary} "
        f'server {{ listen 127.0.0.1:{port}; log_not_found off; root "{MIRROR}"; }} }}'
    )
    with subprocess.Popen(["/usr/sbin/nginx", "-p", work, "-c", "nginx.conf", "-e", "nginx.log"]) as nginx:
        time.sleep(0.5)
        try:
            yield f"http://127.0.0.1:{port}"
        finally:
            nginx.terminate()


def set_up_peers(work: Path, address: str, bundles: list[dict[str, Any]], settings: dict[str, str]) -> None:
    """Gives each the very files that envrun locked, and its fastest settings."""
    pins = ""
    for bundle in bundles:
        build = bundle["path"].rsplit("-", 1)[1].removesuffix(".conda").removesuffix(".tar.bz2")
        pins += f'"{bundle["name"]}" = {{ version = "=={bundle["version"]}", build = "{build}" }}\n'
    (work / "pixi.toml").write_text(
        f'[workspace]\nname = "bench"\nchannels = ["{address}/conda-forge"]\nplatforms = ["linux-64"]\n'
        f'[system-requirements]\nlibc = "2.28"\n[dependencies]\n{pins}'
    )
    (work / "pixi-home").mkdir()
    (work / "pixi-home/config.toml").write_text("[experimental]\nuse-environment-activation-cache = true\n")
    subprocess.run([PIXI, "lock", "--quiet"], cwd=work, env=settings, check=True, capture_output=True)
    files = (f"{address}/conda-forge/{bundle['path']}#{bundle['sha256']}" for bundle in bundles)
    (work / "explicit.txt").write_text("\n".join(["@EXPLICIT", *files]))


def tools() -> list[Tool]:
    envrun, pixi = f"{shlex.quote(str(ENVRUN))} /bin/true", shlex.quote(str(PIXI))
    create, run = (
        "micromamba create -qy --no-pyc -p ./mamba-env -f explicit.txt",
        "micromamba run -p ./mamba-env /bin/true",
    )
    return [
        Tool("envrun", envrun, envrun, "cache/v1/envs cache/v1/plans .envrun", ".envrun", "cache"),
        Tool("pixi", f"{pixi} run --frozen /bin/true", f"{pixi} run --as-is /bin/true", ".pixi", ".pixi", "pixi-cache"),
        Tool("micromamba", f"{create} && {run}", run, "mamba-env", "mamba-env", "mamba-root"),
    ]


def seconds(work: Path, settings: dict[str, str], commands: list[str], options: list[str]) -> list[float]:
    results = work / "results.json"
    command = ["hyperfine", "--style=none", f"--export-json={results}", *options, *commands]
    subprocess.run(command, cwd=work, env=settings, check=True, stderr=subprocess.DEVNULL)
    return [result["median"] for result in json.loads(results.read_text())["results"]]


def print_row(title: str, times: list[float]) -> None:
    cells = [f"{time:.2f} s" if time >= 0.1 else f"{time * 1000:.1f} ms" for time in times]
    print(f"| {title} | {' | '.join(cells)} | {min(times[1:]) / times[0]:.1f}× |", flush=True)


def main() -> None:
    add_to_mirror(REFERENCE_SPECS)
    if not PIXI.exists():
        micromamba("create", "-p", PIXI.parents[1], "--override-channels", "-c", "conda-forge", "pixi")
    work = fresh_folder("bench")
    with serve(work) as address:
        folders = {"PIXI_HOME": "pixi-home", "PIXI_CACHE_DIR": "pixi-cache", "MAMBA_ROOT_PREFIX": "mamba-root"}
        settings = variables(work / "cache", address) | {name: str(work / folder) for name, folder in folders.items()}
        settings["CONDA_PKGS_DIRS"] = str(work / "mamba-root/pkgs")
        bundles = fetch(work / "envrun.yaml", REFERENCE, settings)["bundles"]
        set_up_peers(work, address, bundles, settings)
        size = sum(bundle["size"] for bundle in bundles) / 1e9
        versions = [
            subprocess.check_output([peer, "--version"], text=True).split()[-1] for peer in (str(PIXI), "micromamba")
        ]
        print(f"{len(bundles)} packages, {size:.2f} GB, {len(os.sched_getaffinity(0))} cores")
        print(f"| work | envrun | pixi {versions[0]} | micromamba {versions[1]} | faster peer ÷ envrun |")
        print("|---" * 5 + "|")
        for title, removed in {
            "first run, from a lock": [f"{tool.cache} {tool.forget_environment}" for tool in tools()],
            "a new environment from cached packages": [tool.forget_environment for tool in tools()],
            "a second checkout of the same lock": [tool.forget_checkout for tool in tools()],
        }.items():
            options = ["--warmup=1", "--runs=5", *(f"--prepare=rm -rf {paths}; sync" for paths in removed)]
            print_row(title, seconds(work, settings, [tool.first_run for tool in tools()], options))
        bare, *warm = seconds(
            work, settings, ["/bin/true", *(tool.warm_run for tool in tools())], ["-N", "--warmup=20"]
        )
        print_row("warm launch of `/bin/true`", warm)
        print(f"A bare /bin/true takes {bare * 1000:.2f} ms, and envrun {warm[0] / bare:.1f} times that.")
    shutil.rmtree(work)


if __name__ == "__main__":
    main()
