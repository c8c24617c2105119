"""Builds and runs one CUDA program on the bare host and under two manifests."""

import os
import shutil
import subprocess
from pathlib import Path

from mirror import BUILD, ENVRUN, TOOLCHAIN, add_to_mirror, variables

EXAMPLE = BUILD.parent / "examples/demo"
WORK = BUILD / "demo"
JOB = "nvcc which_cudnn.cu -lcudnn -ldl -o which_cudnn && ./which_cudnn"
CUDNN_BY_MANIFEST = {"cudnn-8.yaml": "8.9", "cudnn-9.yaml": "9.10"}


def on_the_host() -> str:
    if not shutil.which("nvcc"):
        return "has no nvcc"
    result = subprocess.run(["sh", "-c", JOB], cwd=WORK, capture_output=True, text=True, check=False)
    return result.stdout.strip() if result.returncode == 0 else "fails: " + result.stderr.partition("\n")[0]


def choose_source(cache: Path) -> dict[str, str]:
    if not shutil.which("micromamba"):
        return os.environ | {"ENVRUN_CACHE": str(cache)}
    print("demo: filling a folder mirror through micromamba", flush=True)
    for cudnn in CUDNN_BY_MANIFEST.values():
        add_to_mirror([*TOOLCHAIN, f"cudnn={cudnn}"])
    return variables(cache)


def main() -> None:
    shutil.copytree(EXAMPLE, WORK, dirs_exist_ok=True)
    settings = choose_source(WORK / "cache")
    results = {"this machine": on_the_host()}
    for manifest in CUDNN_BY_MANIFEST:
        print(f"$ envrun --manifest {manifest} sh -c '{JOB}'", flush=True)
        command = [str(ENVRUN), "--manifest", manifest, "sh", "-c", JOB]
        results[manifest] = subprocess.check_output(command, cwd=WORK, env=settings, text=True).strip()
    print()
    for name, result in results.items():
        print(f"{name:14}{result.replace(f'{BUILD.parent}/', '')}")


if __name__ == "__main__":
    main()
