import json
import shutil
import subprocess

import pytest
import standins
from channel import PLACEHOLDER, Link, Relocated


@pytest.fixture(params=["cache", "我的 缓存"])
def any_cache(request, project, tmp_path):
    project.variables["ENVRUN_CACHE"] = str(tmp_path / request.param)


@pytest.mark.usefixtures("any_cache")
def test_the_prefix_is_written_into_text_and_binaries(project, channel, tmp_path):
    source = f'#include <stdio.h>\nint main(void) {{ puts("{PLACEHOLDER}/share:{PLACEHOLDER}"); }}'
    files = {
        "bin/native": Relocated(standins.program(tmp_path / "native", source).read_bytes(), "binary"),
        "bin/script": Relocated(f'#!{PLACEHOLDER}/bin/myshell\necho "{PLACEHOLDER}"'),
        "bin/myshell": '#!/bin/sh\nexec sh "$@"',
        "untouched": PLACEHOLDER,
    }
    channel.add("a", "1", files)
    prefix = project.write("packages: [a]").prefix()
    assert project.output("native") == f"{prefix}/share:{prefix}"
    assert project.output("script") == str(prefix)
    assert (prefix / "untouched").read_text() == PLACEHOLDER


def test_a_package_from_before_paths_json(project, channel):
    files = {"a text b": "/opt/anaconda1anaconda2anaconda3/x", "c": "/o ld/y", "d": Link("c"), "e": ""}
    info = {
        "paths.json": None,
        "files": "a text b\nc\nd\ne",
        "has_prefix": 'a text b\n"/o ld" text "c"\n',
        "no_link": "e",
    }
    channel.add("a", "1", files, suffix=".tar.bz2", info=info)
    prefix = project.write("packages: [a]").prefix()
    assert ((prefix / "a text b").read_text(), (prefix / "d").read_text()) == (f"{prefix}/x", f"{prefix}/y")
    assert (prefix / "e").stat().st_nlink == 1


@pytest.mark.usefixtures("any_cache")
def test_noarch_python_with_entry_points(project, channel):
    config = Relocated(f"#!{PLACEHOLDER}/bin/python3.10\nprint('configured')")
    python = {"bin/python3.10": standins.HOST_PYTHON.read_bytes(), "bin/python": Link("python3.10")}
    channel.add("python", "3.10.4", python | {"lib/python-config.py": config, "bin/python3.10-config": config})
    files = {
        "site-packages/tool.py": "import sys\ndef größe():\n    print(sys.executable, sys.argv[1:])",
        "python-scripts/helper": "#!/bin/sh\necho helped",
    }
    link = json.dumps({"noarch": {"type": "python", "entry_points": ["tool = tool:größe"]}})
    channel.add("tool", "1", files, subdir="noarch", noarch="python", depends=["python"], info={"link.json": link})
    project.write('packages: [tool]\nenv: {PYTHONPATH: "${ENVRUN_PREFIX}/lib/python3.10/site-packages"}')
    prefix = project.prefix()
    assert project.output("tool", "a b") == f"{prefix}/bin/python3.10 ['a b']"
    assert (project.output("helper"), project.output("python3.10-config")) == ("helped", "configured")
    assert "bin/tool" in json.loads((prefix / "conda-meta/tool-1-0.json").read_text())["files"]
    assert (prefix / "lib/python3.10/EXTERNALLY-MANAGED").exists()
    assert list(prefix.rglob("*.pyc")) == []
    assert list(prefix.parents[2].glob("bytecode/**/tool.*.pyc")) != []


def test_files_land_behind_another_packages_link_and_the_dependent_wins(project, channel):
    channel.add("z", "1", {"lib/z": "", "lib64": Link("lib"), "same": "z"})
    channel.add("a", "1", {"lib64/a": "a", "same": "a"}, depends=["z"])
    assert "took those of a over z (same)" in project.write("packages: [a]").run("fetch").stderr
    prefix = project.prefix()
    assert ((prefix / "lib/a").read_text(), (prefix / "same").read_text()) == ("a", "a")


def test_links_of_two_packages_cannot_lead_outside(project, channel, tmp_path):
    channel.add("a", "1", {"d/top": Link("..")})
    channel.add("b", "1", {"d/top/out": Link("../..")})
    channel.add("c", "1", {"out/escaped": "x"})
    assert "leads outside the environment" in project.write("packages: [a, b, c]").failure("true")
    assert list(tmp_path.glob("cache/v1/envs/**/escaped")) == []


def test_activation_runs_at_assembly_and_is_replayed(project, channel):
    script = """echo ran >> "$CONDA_PREFIX/runs"; echo noise
export DATA="$CONDA_PREFIX/share" LEAK="$SECRET" CFLAGS=-O0 LEVEL="${LEVEL:-1}"
export PLUGINS="$CONDA_PREFIX/plugins${PLUGINS:+:$PLUGINS}"
export PATH="$CONDA_PREFIX/tools:$PATH" LD_LIBRARY_PATH="$CONDA_PREFIX/lib"
"""
    files = {"etc/conda/activate.d/a.sh": script, "etc/conda/env_vars.d/a.json": '{"MODE": "a \\"b\\""}'}
    channel.add("a", "1", files)
    channel.add("gcc_linux-64", "1", {"etc/conda/activate.d/gcc.sh": "export CC=from-script"})
    project.write("packages: [a, gcc_linux-64]").output("true", SECRET="x")
    prefix = project.prefix()
    job = project.job_variables(PLUGINS="/mine", DATA="/other", CFLAGS="-O3", LEVEL="2")
    assert (job["LEVEL"], project.job_variables()["LEVEL"]) == ("2", "1")
    assert (job["PLUGINS"], job["DATA"]) == (f"{prefix}/plugins:/mine", f"{prefix}/share")
    assert (job["MODE"], job.get("LEAK", ""), job["CFLAGS"]) == ('a "b"', "", "-O3")
    assert job["PATH"] == f"{prefix}/bin:{prefix}/tools:/usr/bin:/bin"
    assert not {"CC", "LD_LIBRARY_PATH"} & set(job)
    runs = (prefix / "runs").read_text()
    project.output("true")
    assert (prefix / "runs").read_text() == runs


def test_link_scripts_run_only_when_allowed(project, channel):
    script = 'echo "$PKG_NAME $PKG_VERSION" >> "$PREFIX/state"; echo hello > "$PREFIX/.messages.txt"'
    channel.add("a", "1", {"bin/.a-post-link.sh": script, "state": ""})
    channel.add("bad", "1", {"bin/.bad-pre-link.sh": "echo broken >&2; exit 3"})
    assert "did not run the install script of a" in project.write("packages: [a]").run("fetch").stderr
    plain = project.prefix()
    assert "a says: hello" in project.write("packages: [a]\nlink-scripts: [a]").run("fetch").stderr
    assert ((project.prefix() / "state").read_text(), (plain / "state").read_text()) == ("a 1\n", "")
    assert "status 3: broken" in project.write("packages: [bad]\nlink-scripts: [bad]").failure("true")
    assert "not in the lock" in project.write("packages: [a]\nlink-scripts: [b]").failure("true")


def test_each_way_to_change_a_variable_is_replayed_as_it_was_written(project, channel):
    script = """if [[ ! -z ${CHOICE+x} ]]; then export CHOICE_BEFORE=$CHOICE; fi
export CHOICE=own # was: CHOICE=$CHOICE:x
[ -n "$KEPT" ] || export KEPT=own
export OPTIONS="$OPTIONS -Dx=a:b" MANPATH="/own:$MANPATH" LUA_PATH="/own;$LUA_PATH" PATH="$PATH:/late"
"""
    channel.add("a", "1", {"etc/conda/activate.d/a.sh": script})
    inherited = dict.fromkeys(["CHOICE", "KEPT", "OPTIONS", "MANPATH", "LUA_PATH"], "mine")
    variables = project.write("packages: [a]").job_variables(**inherited)
    assert [variables[name] for name in inherited] == ["own", "mine", "mine -Dx=a:b", "/own:mine", "/own;mine"]
    variables = project.job_variables()
    assert [variables[name] for name in inherited] == ["own", "own", " -Dx=a:b", "/own:", "/own;"]
    assert variables["PATH"].endswith(":/usr/bin:/bin:/late")


def test_finding_out_what_activation_does_leaves_no_trace(project, channel):
    script = """[ -n "$DONE$1" ] && return
set -e; export DATA=${DATA:-$CONDA_PREFIX/etc} NEW=${NEW:-$CONDA_PREFIX/new}; ls "$DATA"; mkdir -p "$NEW"; set +e
export DONE=1 CHOICE=own LIST=own:$LIST"""
    channel.add("a", "1", {"etc/conda/activate.d/a.sh": script})
    inherited = dict.fromkeys(["DATA", "CHOICE", "LIST"], "mine")
    variables = project.write("packages: [a]").job_variables(**inherited)
    assert [variables[name] for name in inherited] == ["mine", "own", "own:mine"]
    assert sorted(path.name for path in project.folder.iterdir()) == ["envrun.lock", "envrun.yaml"]


def test_a_search_path_that_is_built_from_another_default(project, channel):
    script = 'export PLACE="${PLACE:-/own}"; export PYTHONPATH="$PLACE/py:$PYTHONPATH"'
    channel.add("a", "1", {"etc/conda/activate.d/a.sh": script})
    project.write("packages: [a]")
    values = [
        project.job_variables(**given)["PYTHONPATH"] for given in ({}, {"PYTHONPATH": ""}, {"PYTHONPATH": "/mine"})
    ]
    assert values == ["/own/py", "/own/py", "/own/py:/mine"]


def test_a_noarch_packages_link_scripts(project, channel):
    channel.add("python", "3.10.4", {"bin/python": ""})
    files = {"python-scripts/.a-post-link.sh": 'echo ran >> "$PREFIX/state"', "state": "own "}
    files["python-scripts/.a-pre-link.sh"] = 'echo early > "$PREFIX/state"'
    channel.add("a", "1", files, subdir="noarch", noarch="python", depends=["python"])
    assert (project.write("packages: [a]\nlink-scripts: [a]").prefix() / "state").read_text() == "own ran\n"


def test_a_link_to_a_folder_under_another_link(project, channel):
    channel.add("a", "1", {"lib/a": "", "lib64": Link("lib")})
    channel.add("b", "1", {"lib64/current": Link("v1"), "lib64/v1/f": ""})
    channel.add("c", "1", {"lib64/current/g": "", "lib/current/h": ""})
    assert (project.write("packages: [a, b, c]").prefix() / "lib/v1/g").exists()


def test_activation_goes_by_what_is_in_its_folders(project, channel):
    link_script = """cd "$PREFIX"; rm etc/conda/activate.d/gone.sh; echo export WRITTEN=1 > etc/conda/activate.d/new.sh
echo '{"env_vars": {"STATE": "1"}}' > conda-meta/state"""
    files = {"etc/conda/activate.d/same.sh": 'export N="x$N"', "etc/conda/env_vars.d/a": '{"LISTED": "1"}'}
    channel.add("b", "1", files)
    channel.add("a", "1", files | {"bin/.a-post-link.sh": link_script, "etc/conda/activate.d/gone.sh": ""})
    variables = project.write("packages: [a, b]\nlink-scripts: [a]").job_variables()
    assert [variables[name] for name in ("N", "WRITTEN", "STATE", "LISTED")] == ["x", "1", "1", "1"]


def test_a_later_packages_file_wins_over_an_entry_point(project, channel):
    channel.add("python", "3.10.4", {"bin/python": ""})
    link = json.dumps({"noarch": {"type": "python", "entry_points": ["tool = m:f"]}})
    channel.add("n", "1", subdir="noarch", noarch="python", depends=["python"], info={"link.json": link})
    channel.add("z", "1", {"bin/tool": "#!/bin/sh\necho z"}, depends=["n"])
    result = project.write("packages: [z]").run("tool")
    assert (result.stdout, "z over n (bin/tool)" in result.stderr) == ("z\n", True)


def test_packages_that_cannot_be_installed_say_why(project, channel):
    channel.add("a", "1", {"share/x": ""})
    channel.add("b", "1", {"share/x/y": ""})
    channel.add("c", "1", info={"paths.json": '{"paths_version": 2}'})
    assert "a has a file share/x, where b has a folder" in project.write("packages: [a, b]").failure("true")
    assert "has version 2" in project.write("packages: [c]").failure("true")


def test_what_a_link_script_is_given(project, channel):
    script = 'echo "${PATH%%:*}/.a-pre-link.sh ${ROOT_PREFIX-unset}$SOURCE_DIR" "$0 $PREFIX" > "$PREFIX/given"'
    channel.add("a", "1", {"bin/.a-pre-link.sh": script})
    given = (project.write("packages: [a]\nlink-scripts: [a]").prefix() / "given").read_text().split()
    assert given[:2] == given[2:]


def test_an_empty_variable_is_set_and_a_subfolder_is_not_run(project, channel):
    files = {
        "etc/conda/env_vars.d/a.json": '{"EMPTY": "", "PATH": "/listed"}',
        "etc/conda/activate.d/old/a.sh": "export OLD=1",
    }
    channel.add("a", "1", files)
    variables = project.write("packages: [a]").job_variables(EMPTY="inherited")
    assert (variables["EMPTY"], "OLD" in variables, "/listed" in variables["PATH"]) == ("", False, False)


def test_a_package_cannot_write_the_installers_records(project, channel):
    channel.add("a", "1", {"conda-meta/fake-1-0.json": "{}"}, python_site_packages_path="/usr/lib")
    records = project.write("packages: [a]").prefix() / "conda-meta"
    assert sorted(path.name for path in records.iterdir()) == ["a-1-0.json", "frozen", "history"]


def test_a_free_threaded_python_that_only_the_index_describes(project, channel):
    python = channel.add("python", "3.13.0", {"bin/python": "#!/bin/sh\n"})
    site = "lib/python3.13t/site-packages"
    channel.indexes["linux-64"]["packages.conda"][python.name]["python_site_packages_path"] = site
    channel.write_index("linux-64")
    channel.add("a", "1", {"site-packages/a.py": ""}, subdir="noarch", noarch="python", depends=["python"])
    assert (project.write("packages: [a]").prefix() / site / "a.py").exists()
    assert (project.folder / ".envrun/envrun" / site / "envrun-interpreter.pth").exists()


def test_a_script_keeps_its_docstring_in_a_path_with_a_space(project, channel, tmp_path):
    body = '# coding: latin-1\n"""Usage.\xe9"""\nfrom __future__ import division\nprint(__doc__)'
    script = Relocated(f"#!{PLACEHOLDER}/bin/python3\n{body}".encode("latin-1"))
    channel.add("a", "1", {"bin/python3": standins.HOST_PYTHON.read_bytes(), "bin/tool": script})
    assert project.write("packages: [a]").output("tool", ENVRUN_CACHE=tmp_path / "my cache") == "Usage.\xe9"


def test_the_toolkit_has_the_classic_layout(job, stray):
    variables = job.job_variables(CUDA_HOME=stray, CUDA_PATH=stray, CUDACXX=stray / "bin/nvcc", CUDNN_LIBRARY="x")
    root = job.prefix().parent / "toolkit"
    assert {variables[name] for name in ("CUDA_HOME", "CUDA_PATH", "CUDNN_HOME")} == {str(root)}
    assert variables["CUDACXX"] == f"{root}/bin/nvcc"
    assert "CUDNN_LIBRARY" not in variables
    names = "bin/ptxas include/cudnn_version.h include/cuda_runtime_api.h lib64/libcudnn.so lib64/libcudart.so.12"
    assert all((root / name).exists() for name in [*names.split(), "lib64/stubs/libcuda.so", "nvvm/libdevice"])
    assert not (root / "bin/nvcc").is_symlink()
    assert not (root / "lib64/libcrypto.so.3").exists()
    assert variables["LD_LIBRARY_PATH"] == f"{root}/lib64"
    assert "cuda" not in str(root.relative_to(job.cache))


@pytest.mark.parametrize("places", ["envs", "*"])
def test_a_purged_library_is_restored(job, load, places):
    job.output("fetch")
    for path in job.cache.glob(f"v1/{places}/**/libcudnn.so.8.9.7"):
        path.unlink()
    assert job.output(load, "libcudnn.so.8") == standins.PINNED


def test_a_copy_of_the_cache_does_not_use_the_original(job, tmp_path):
    job.output("fetch")
    subprocess.run(["cp", "-a", job.cache, tmp_path / "copy"], check=True)
    assert job.shell('echo "$CUDA_HOME"', ENVRUN_CACHE=tmp_path / "copy").startswith(f"{tmp_path}/copy/")
    shutil.rmtree(job.cache)


@pytest.mark.parametrize(("name", "cause"), [("a:b", "holds `:`"), ("a$b", "holds `$`"), ("x" * 220, "too long")])
def test_a_cache_path_that_would_break_isolation_is_refused(job, tmp_path, name, cause):
    assert cause in job.failure("true", ENVRUN_CACHE=tmp_path / name)


def test_fetch_notices_any_file_that_is_gone(job):
    job.output("fetch")
    for path in job.cache.glob("v1/*/**/cuda_runtime_api.h"):
        path.unlink()
    job.output("fetch")
    assert "12040" in job.shell('cat "$CUDA_HOME/include/cuda_runtime_api.h"')


@pytest.mark.parametrize(
    "pattern", ["envs/*-0", "envs/????????????????????", "envs/*", "plans", "bundles", "hosts", "tmp", "*"]
)
def test_any_part_of_the_cache_may_be_deleted(job, load, pattern):
    job.output("true")
    subprocess.run(["rm", "-rf", *job.cache.glob(f"v1/{pattern}")], check=True)
    assert job.shell(f"python -c pass && {load} libcudnn.so.8") == standins.PINNED
