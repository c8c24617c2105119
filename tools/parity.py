"""Installs the same locked files with envrun and with micromamba, at the same path, and compares every file."""

import filecmp
import re
import shutil
import sys
from collections import Counter
from pathlib import Path

from mirror import CHANNEL, REFERENCE, REFERENCE_SPECS, add_to_mirror, fetch, fresh_folder, micromamba, variables

SCIENCE = ["numpy", "scipy", "pandas", "matplotlib", "scikit-learn", "jupyterlab", "cmake"]
OLD = ["numpy=1.19", "pip", "requests", "pyyaml", "boost"]
MANIFESTS = {
    "reference": (REFERENCE, REFERENCE_SPECS),
    "science": (f"python: 3.11\npackages: [{', '.join(SCIENCE)}]\n", ["python=3.11", *SCIENCE]),
    "old": (f"python: 3.7\npackages: [{', '.join(OLD)}]\n", ["python=3.7", *OLD]),
}


def entries(root: Path) -> set[str]:
    return {str(path.relative_to(root)) for path in root.rglob("*") if path.is_symlink() or not path.is_dir()}


def are_same(ours: Path, theirs: Path) -> bool:
    if ours.is_symlink() or theirs.is_symlink():
        return ours.is_symlink() and theirs.is_symlink() and ours.readlink() == theirs.readlink()
    return ours.stat().st_mode & 0o100 == theirs.stat().st_mode & 0o100 and filecmp.cmp(ours, theirs, shallow=False)


def entry_point_of(script: Path) -> list[bytes]:
    return re.findall(rb"^#!.*|^from \S+ import \S+|sys\.exit\(.*", script.read_bytes(), re.MULTILINE)


def explain(name: str, ours: Path, theirs: Path) -> str | None:
    if name.startswith("conda-meta/"):
        return "conda-meta, which each installer writes in its own words"
    if name.endswith(".pyc") and not ours.exists():
        return "bytecode of noarch packages, which envrun leaves to Python"
    if name.endswith("/EXTERNALLY-MANAGED") and not theirs.exists():
        return "envrun's marker that keeps pip out"
    if name.endswith("/envrun-layer.pth") and not theirs.exists():
        return "envrun's hook that shows scripts the project's layer"
    if name == ".messages.txt" and not ours.exists():
        return "install scripts' messages, which envrun prints"
    if name.startswith("bin/") and ours.exists() and theirs.exists() and b"sys.exit(" in ours.read_bytes()[:1000]:
        return "entry points: the same call in other words" if entry_point_of(ours) == entry_point_of(theirs) else None
    return None


def compare(title: str, work: Path) -> bool:
    text, specs = MANIFESTS[title]
    add_to_mirror(specs)
    manifest, settings = work / f"{title}.yaml", variables(work / "cache")
    report = fetch(manifest, text, settings)
    # micromamba runs every install script, so envrun must too.
    scripts = [re.sub(r"^\.|-p\w+-link\.sh$", "", path.name) for path in Path(report["prefix"]).glob("bin/.*-link.sh")]
    report = fetch(manifest, f"{text}link-scripts: [{', '.join(scripts)}]\n", settings)
    theirs, ours = Path(report["prefix"]), work / title
    theirs.rename(ours)
    files = work / f"{title}.txt"
    files.write_text("\n".join(["@EXPLICIT", *((CHANNEL / bundle["path"]).as_uri() for bundle in report["bundles"])]))
    micromamba("create", "--offline", "-p", theirs, "-f", files, root=work / "micromamba")

    in_ours, in_theirs = entries(ours), entries(theirs)
    same = {name for name in in_ours & in_theirs if are_same(ours / name, theirs / name)}
    reasons = {name: explain(name, ours / name, theirs / name) for name in (in_ours | in_theirs) - same}
    print(f"{title}: {len(report['bundles'])} packages, {len(same)} files the same")
    for reason, count in Counter(filter(None, reasons.values())).most_common():
        print(f"  {count:6} {reason}")
    unexplained = sorted(name for name, reason in reasons.items() if reason is None)
    for name in unexplained:
        print(f"  UNEXPLAINED {name}")
    return not unexplained


def main() -> int:
    work = fresh_folder("parity")
    results = [compare(title, work) for title in MANIFESTS]
    if all(results):
        shutil.rmtree(work)
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
