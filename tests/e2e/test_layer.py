import shutil
import subprocess

import standins
from pypi import write_files

CALL = "import ctypes, sys; print(ctypes.CDLL(sys.argv[1]).version())"


def files_of(folder):
    return sorted(folder.rglob("*"))


def test_pip_and_setup_py_install_into_the_layer_alone(pip, index, tmp_path):
    index.wheel("extra", "1", {"extra.py": "def main():\n    print('extra')"}, scripts="extra = extra:main")
    index.wheel(
        "shared",
        "1",
        {"shared.py": "def main():\n    import extra, own; print('sees')"},
        scripts="shared = shared:main",
    )
    shared_files = files_of(pip.pins("pip: [shared]").prefix())
    pip.output("pip", "install", "extra")
    write_files(tmp_path / "own", {"own.py": "", "setup.py": "import setuptools; setuptools.setup(name='own')"})
    pip.shell(f"cd {tmp_path}/own && python setup.py install --single-version-externally-managed --record log")
    assert (pip.output("extra"), pip.output("shared")) == ("extra", "sees")
    assert files_of(pip.prefix()) == shared_files
    second = shutil.copytree(pip.folder, tmp_path / "second", ignore=shutil.ignore_patterns(".envrun"))
    assert "No module named 'extra'" in pip.run("shared", cwd=second).stderr
    subprocess.run(["git", "init", "-q", pip.folder], check=True)
    assert ".envrun" not in subprocess.check_output(["git", "-C", pip.folder, "status", "--short"], text=True)


def test_the_layer_survives_a_new_lock_and_names_what_was_compiled(pip, index):
    index.wheel("pure", "1")
    index.wheel("compiled", "1", {"compiled/_C.so": ""})
    pip.pins("").output("pip", "install", "pure", "compiled")
    result = pip.pins(pip.cuda).run("python", "-c", "import pure, compiled, sys; print(sys.base_prefix)")
    assert result.stdout == f"{pip.prefix()}\n"
    assert "reinstall compiled: " in result.stderr
    assert pip.run("true").stderr == ""


def test_under_another_python_the_layer_is_kept_and_listed(job):
    job.output("true")
    layer = job.folder / ".envrun/envrun"
    state = layer / "envrun-state"
    state.write_text(state.read_text().replace("python 4 3.10", "python 3 3.9").replace("environment", "was"))
    old = write_files(layer / "lib/python3.9/site-packages", {"tool-1.dist-info/RECORD": ""})
    assert "reinstall tool for Python 3.10" in job.run("true").stderr
    assert (old / "tool-1.dist-info/RECORD").exists()


def test_the_guard_counts_the_layer_as_part_of_the_environment(pip, index, tmp_path):
    libraries = {
        name: standins.library(tmp_path / name, 1).read_bytes() for name in ("libnccl.so.2", "libcudart.so.12")
    }
    index.wheel("gpu", "1", {f"gpu/{name}": data for name, data in libraries.items()})
    pip.pins(pip.cuda).output("pip", "install", "gpu")
    (folder,) = pip.folder.glob(".envrun/*/lib/*/site-packages/gpu")
    assert [pip.output("python", "-c", CALL, folder / name) for name in libraries] == ["1", "12040"]


def test_a_hidden_pin_is_named_and_a_moved_checkout_keeps_its_scripts(pip, index, tmp_path):
    for version in "12":
        index.wheel(
            "tool", version, {"tool.py": "import sys\ndef main():\n    print(sys.prefix)"}, scripts="tool = tool:main"
        )
    pip.pins("").output("pip", "install", "tool==1")
    assert "tool 1 in the project's layer hides the locked 2" in pip.pins("pip: [tool]").run("true").stderr
    moved = pip.folder.rename(tmp_path / "moved here")
    assert pip.output("tool", cwd=moved) == f"{moved}/.envrun/envrun"


def test_a_cudnn_inside_any_wheel_is_checked_against_a_bundle(pip, index, tmp_path):
    standins.library(tmp_path / "cudnn/libcudnn.so.9.5.0", 9)
    index.wheel("tensorflow", "2.10.1")
    index.wheel("other", "1", {"other/libcudnn.so.8": ""})
    bundle = "bundles: [{name: cudnn, path: ../cudnn}]"
    assert "write `cudnn: 8.9`" in pip.pins(f"{bundle}\npip: [tensorflow]").failure("true")
    pip.pins(bundle).output("pip", "install", "other")
    assert "two cuDNNs" in pip.failure("true")


def test_a_second_cudnn_in_the_layer_is_refused_until_it_is_removed(pip, index):
    index.wheel("nvidia-cudnn-cu12", "9.1.0.70")
    pip.pins(pip.cuda + "cudnn: 8.9").output("pip", "install", "nvidia-cudnn-cu12")
    assert "write `cudnn: 9.1`" in pip.failure("true")
    pip.output("pip", "uninstall", "-y", "nvidia-cudnn-cu12")
    pip.output("true")
