import re
import shutil

import pytest
import wine
from channel import PLACEHOLDER, Link, Relocated
from project import BUILD, Project
from pypi import source_files, write_files
from wine import windows


def test_the_toolkit_is_classic_and_has_no_symbolic_link(job):
    job.write("cuda: {version: 12.4, components: [nvcc, cudart]}\ncudnn: 8.9\ncompiler: gcc 12")
    toolkit = job.local(job.output("printenv", "CUDA_PATH"))
    assert {str(path.relative_to(toolkit)) for path in toolkit.rglob("*.*")} >= {
        *("bin/nvcc.exe", "bin/cudart64_12.dll", "bin/cudnn64_8.dll", "include/cudnn.h", "include/cub/cub.cuh"),
        *("lib/x64/cudart.lib", "lib/x64/cudnn.lib", "nvvm/libdevice/libdevice.10.bc"),
    }
    assert not any(path.is_symlink() for path in job.cache.rglob("*"))
    assert job.output("printenv", "CUDAARCHS") == "75;86"


def test_links_become_copies_and_text_gets_the_prefix(project, channel):
    files = {"a/data": "x", "file": Link("a/data"), "folder": Link("a"), "gone": Link("b"), "A/DATA2": "y"}
    files |= {"text": Relocated(f"'{PLACEHOLDER}/a'"), "x.dll": Relocated(PLACEHOLDER, "binary")}
    channel.add("a", "1", files)
    prefix = project.write("packages: [a]").prefix()
    assert [(prefix / name).read_text() for name in ("file", "folder/data", "a/DATA2", "x.dll")] == [
        "x",
        "x",
        "y",
        PLACEHOLDER,
    ]
    assert (prefix / "text").read_text() == f"'Z:{prefix}/a'"


@pytest.mark.parametrize("name", ["..\\..\\escaped", "C:escaped", "C:\\escaped", "data:stream", ".. /escaped"])
def test_no_windows_name_leaves_its_bundle(project, channel, name):
    channel.add("a", "1", extra=[(name, "x")])
    assert "outside the bundle" in project.write("packages: [a]").failure("true")


def test_paths_over_260_characters(tmp_path, channel, windows_tools):
    deep = "/".join(["目录" + "d" * 60] * 5)
    channel.add("a", "1", {f"{deep}/data": "x"})
    project = wine.WindowsProject(tmp_path, tmp_path / "mirror", windows_tools)
    project.variables["ENVRUN_CACHE"] = tmp_path / deep
    manifest = write_files(project.folder / deep, {"envrun.yaml": "packages: [a]"}) / "envrun.yaml"
    prefix = project.local(project.output("--manifest", manifest, "printenv", "ENVRUN_PREFIX"))
    assert (prefix / deep / "data").read_text() == "x"


def test_activation_and_install_scripts(project, channel):
    activate = (
        '@set "DATA=%CONDA_PREFIX%\\data"\r\n@set "PLUGINS=mine;%PLUGINS%"\r\n@if not defined LEVEL set LEVEL=1\r\n'
    )
    install = '@echo %PKG_VERSION%> "%PREFIX%\\installed"\r\n'
    channel.add("a", "1.5", {"etc/conda/activate.d/a.bat": activate, "Scripts/.a-post-link.bat": install})
    variables = project.write("packages: [a]\nlink-scripts: [a]").job_variables(plugins="theirs", LEVEL="2")
    assert variables["DATA"] == variables["ENVRUN_PREFIX"] + "\\data"
    assert (variables["plugins"], variables["LEVEL"]) == ("mine;theirs", "2")
    assert (project.prefix() / "installed").read_text().strip() == "1.5"


def test_the_manifests_env_serves_both_platforms(project):
    project.write(
        "env:\n  PYTHONPATH: ${PROJECT}/src:C:/lib:${PYTHONPATH}\n  MODEL_PATH: s3://a:1\nhost: {keep: [cuda_path]}"
    )
    variables = project.job_variables(PythonPath=r"D:\x")
    assert (variables["PythonPath"], variables["MODEL_PATH"]) == (
        rf"{windows(project.folder)}/src;C:/lib;D:\x",
        "s3://a:1",
    )


def test_settings_are_in_the_users_folders(project):
    del project.variables["ENVRUN_CACHE"]
    assert project.write("").info()["cache"] == windows(project.variables["LOCALAPPDATA"] / "envrun")
    write_files(project.variables["APPDATA"], {"envrun/config.yaml": "cache: ~\\mine"})
    assert project.info()["cache"] == windows(project.variables["USERPROFILE"] / "mine")


def test_a_lock_is_the_same_from_either_platform(project, channel, tmp_path):
    for subdir in ("linux-64", "win-64"):
        channel.add("a", "1", subdir=subdir)
    channel.add("nccl", "2", subdir="linux-64")
    channel.add("gxx_impl_linux-64", "12", subdir="linux-64")
    manifest = "platforms: [linux-64, win-64]\ncompiler: gcc 12\npackages: [a, {linux-64: [nccl]}]"
    linux = Project(tmp_path / "linux", tmp_path / "mirror")
    linux.envrun = BUILD.parent / "bin/envrun"
    for side in (project, linux):
        side.write(manifest).output("lock")
    assert project.lock.read_bytes() == linux.lock.read_bytes()
    assert re.findall(r"path: (\S+)-\d+-0", linux.lock.read_text()) == [
        *("linux-64/a", "linux-64/gxx_impl_linux-64", "linux-64/nccl", "win-64/a")
    ]
    project.lock.write_bytes(linux.lock.read_bytes().replace(b"\n", b"\r\n"))
    project.output("--locked", "true")


def test_wheels_sources_and_local_projects(job, index):
    main = "import sys, ext, mine\ndef main():\n    print(ext.built, mine.version, sys.argv[1:])\n    return 3"
    index.wheel(
        "app", "1", {"app.py": main}, ["only-here; sys_platform == 'win32'"], "py3-none-win_amd64", "app = app:main"
    )
    index.wheel("only-here", "1")
    index.sdist("ext", "1", "import os; text = os.name")
    write_files(job.folder / "my src", source_files("mine", "1") | {"mine.py": "version = 'editable'"})
    result = job.write("python: 3.10\npip: [app, ext, '-e \".\\my src\"']").run("app", "a b", '"')
    assert (result.returncode, result.stdout) == (3, "nt editable ['a b', '\"']\n"), result.stderr
    assert "only_here-1-py3-none-any.whl" in job.lock.read_text()
    assert "path: my src" in job.lock.read_text()


def test_pip_installs_into_the_layer_and_a_moved_checkout_keeps_its_scripts(job, index, tmp_path):
    index.wheel(
        "tool", "1", {"tool.py": "import sys\ndef main():\n    print(ascii(sys.prefix))"}, scripts="tool = tool:main"
    )
    shared = sorted(job.write("python: 3.10").prefix().rglob("*"))
    job.output("pip", "install", "tool")
    assert job.output("tool") == ascii(windows(job.folder / ".envrun/envrun"))
    assert sorted(job.prefix().rglob("*")) == shared
    assert job.output("python3", "-c", "import tool; tool.main()") == job.output("tool")
    moved = shutil.move(job.folder, tmp_path / "moved here")
    assert job.output("tool", cwd=moved) == ascii(windows(moved / ".envrun/envrun"))


def test_the_interpreter_path_starts_a_job(job):
    python = job.write("python: 3.10")
    python.output("fetch")
    code = "import os, sys; print(sys.executable, os.environ['ENVRUN_PREFIX'])"
    interpreter = python.info()["interpreter"]
    assert python.output(interpreter, "-X", "utf8", "-c", code, bare=True).startswith(f"{interpreter} Z:")


def test_the_first_of_msys2s_folders_is_on_the_path(project, channel):
    channel.add("a", "1", {"Library/clang64/bin/a": "", "Library/mingw64/bin/a": ""})
    path = project.write("packages: [a]").output("printenv", "PATH")
    assert (path.split(";")[1].endswith(r"\Library\clang64\bin"), "mingw64" in path) == (True, False)


def test_the_copy_for_a_link_is_relocated_like_its_original(project, channel):
    channel.add("a", "1", {"share/a": Relocated(PLACEHOLDER), "link": Link("share/a"), "folder": Link("share")})
    prefix = project.write("packages: [a]").prefix()
    assert (
        PLACEHOLDER
        != (prefix / "share/a").read_text()
        == (prefix / "link").read_text()
        == (prefix / "folder/a").read_text()
    )


def test_a_python_whose_library_is_where_its_record_says(project, channel):
    launchers = {f"lib/python/venv/scripts/nt/{name}": "" for name in ("python.exe", "pythonw.exe")}
    site = "lib/python/site-packages"
    channel.add("python", "3.15.0", launchers | {"python.exe": ""}, python_site_packages_path=site)
    assert (project.write("python: 3.15").prefix() / site / "envrun_hook.py").exists()


def test_a_text_that_begins_like_a_program_is_relocated(project, channel):
    channel.add("a", "1", {"settings": Relocated(f"MZ_ROOT={PLACEHOLDER}")})
    assert PLACEHOLDER not in (project.write("packages: [a]").prefix() / "settings").read_text()
