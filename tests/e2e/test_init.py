"""`envrun init` on made-up repositories."""

import json
import subprocess

import pytest
import yaml
from pypi import write_files

ENVIRONMENT = """name: demo
channels: [nvidia, defaults, pytorch]
dependencies:
  - python=3.8.5
  - pip=20.3
  - cudatoolkit=11.3
  - pytorch=1.11.0
  - pip:
    - einops==0.3.0  # a comment
    - -e git+https://example.org/clip.git@main#egg=clip
"""
DOCKERFILE = r"""ARG CUDA="11.1"
ARG KIND
FROM pytorch/pytorch:1.9.0-cuda${CUDA}-cudnn8-${KIND:-devel} AS builder
ENV TORCH_CUDA_ARCH_LIST="7.5 8.6+PTX" \
    # a comment
    PREFIX="$(touch was-run)"
RUN apt-get install -y python3.8-dev && python3 -m pip install --no-cache-dir 'six<2' `touch was-run` \
 && git clone https://example.org/other && cd other && pip install -e .
"""
POETRY = '[tool.poetry.dependencies]\npython = "~3.9"\ntorch = "2.0.1"\nsix = {version = "^1.2", extras = ["a"]}'
PIXI = """[workspace]\nchannels = ["conda-forge"]
[dependencies]\npython = "3.11.*"\ncuda-toolkit = "12.6.*"\nnumpy = ">=2"\n[target.win-64.dependencies]\nninja = "*"
[pypi-dependencies]\nrich = "*"\n"""
EXPLICIT = """@EXPLICIT
https://example.org/conda-forge/linux-64/python-3.9.7-hb7a2778_3.tar.bz2
https://example.org/pkgs/main/linux-64/libgcc-ng-9.1.0-hdf63c60_0.conda#0123
https://example.org/pytorch/linux-64/pytorch-1.10.0-py3.9_cuda11.3_cudnn8.2.0_0.tar.bz2
"""


def init(project, files, *options):
    """The manifest, with every value as text, and the report on one line."""
    write_files(project.folder, files)
    report = project.output("init", *options)
    manifest = yaml.load((project.folder / "envrun.yaml").read_text(), yaml.BaseLoader)
    assert project.info()["lock_state"] == "missing"
    assert not project.cache.exists() or list(project.cache.glob("v1/indexes/*")) == []
    return manifest, " ".join(report.split())


def pins_of(manifest):
    cuda = manifest.get("cuda", "-")
    cuda = cuda["version"] if isinstance(cuda, dict) else cuda + ("+nvcc" if "compiler" in manifest else "")
    return " ".join([cuda, *(manifest.get(key, "-") for key in ("cudnn", "compiler", "python"))])


@pytest.mark.parametrize(
    ("files", "pins"),
    [
        ({"environment.yml": ENVIRONMENT}, "11.3 - - 3.8.5"),
        ({"environment.yml": ENVIRONMENT, "ops/a.cu": ""}, "11.3+nvcc - gcc 10 3.8.5"),
        ({"environment.yml": "dependencies: [python>=3.8, pytorch=1.9.1, cudatoolkit=11.1]"}, "11.1 - - 3.9"),
        ({"env.yml": "dependencies: [cuda, gcc=12.4, python=3.10, pytorch-cuda=12.4]"}, "12.4+nvcc - gcc 12.4 3.10"),
        ({"environment.yml": "dependencies: [pytorch=1.3.0=py3.7_cuda101_cudnn7_0]"}, "10.1 7 - 3.7"),
        ({"requirements.txt": "jittor\nnumpy"}, "12.4+nvcc 8.9 gcc 11 3.11"),
        ({"requirements.txt": "torch==2.2.0+cu118\nnumpy==2.2.3"}, "11.8 - - 3.12"),
        ({"requirements.txt": "torch==1.13.1"}, "11.7 - - 3.10"),
        ({"requirements.txt": "torch"}, "- - - 3.13"),
        ({"requirements.txt": "torch==2.1.0+cpu"}, "- - - 3.11"),
        ({"requirements.txt": "tensorflow-gpu==1.15.4"}, "10.0 7.6 - 3.7"),
        ({"requirements.txt": "tensorflow>=2.4,<2.6"}, "11.2 8.1 - 3.9"),
        ({"requirements.txt": "mxnet-cu101==1.9.1"}, "10.1 7.6 - 3.9"),
        ({"requirements.txt": "six=1.16=py_0\ncudatoolkit=10.2.89=h1_1\npython=3.7.3=h2"}, "10.2 - - 3.7.3"),
        ({"Dockerfile": DOCKERFILE}, "11.1+nvcc 8 gcc 10 3.8"),
        ({"docker/Dockerfile": "FROM nvidia/cuda:8.0-cudnn6-devel-ubuntu16.04"}, "8.0+nvcc 6 host -"),
        ({"pyproject.toml": POETRY}, "11.7 - - 3.9"),
        ({"pixi.toml": PIXI}, "12.6+nvcc - gcc 13 3.11"),
        ({"spec-file.txt": EXPLICIT}, "11.3 8 - 3.9.7"),
        ({"requirements.txt": "torch\ntorchvision==0.9.1"}, "10.2 - - 3.8"),
        (
            {"requirements.txt": "torch==1.13.1; sys_platform=='darwin'\ntorch==2.4.1; os_name=='posix'"},
            "12.1 - - 3.11",
        ),
        ({"requirements.txt": "https://example.org/cu100/torch-1.1.0-cp36-cp36m-linux_x86_64.whl"}, "10.0 - - 3.6"),
        ({"requirements.txt": "torch @ https://example.org/torch-2.0.1%2Bcu118-cp39-cp39-any.whl"}, "11.8 - - 3.9"),
        ({"requirements.txt": "torch==2.3.1+rocm6.0"}, "- - - 3.11"),
        ({"requirements.txt": "python==3.8\npytorch==1.7.1\ncudatoolkit==11.0"}, "11.0 - - 3.8"),
        ({"kernel.cu": ""}, "12.4+nvcc - gcc 13 -"),
    ],
)
def test_the_pins(project, files, pins):
    assert pins_of(init(project, files)[0]) == pins
    text = (project.folder / "envrun.yaml").read_text()
    keys = ("cuda: ", "  version", "cudnn", "compiler", "python")
    assert [line for line in text.splitlines() if line.startswith(keys) and " # " not in line] == []


def test_an_environment_files_packages(project):
    manifest, report = init(project, {"environment.yml": ENVIRONMENT})
    assert manifest["channels"] == ["pytorch", "conda-forge", "nvidia"]
    assert manifest["packages"] == ["mkl<2024.1", "pytorch=1.11.0"]
    assert manifest["pip"] == ["einops==0.3.0", "git+https://example.org/clip.git@main"]
    assert "Not carried over: - environment.yml: Anaconda's own channels" in report


def test_a_freeze_from_windows(project):
    lines = "torch==2.2.0+cu118\npywin32==309\nsix @ file:///C:/croot/six/work\npkg_resources==0.0.0"
    index, *rest = init(project, {"requirements.txt": lines})[0]["pip"]
    assert index.endswith("/whl/cu118")
    assert rest == ["numpy<2", "torch==2.2.0+cu118", "pywin32==309; sys_platform == 'win32'", "six"]


def test_nothing_in_a_dockerfile_is_run(project):
    manifest, report = init(project, {"Dockerfile": DOCKERFILE})
    assert manifest["pip"][-2:] == ["torch==1.9.0", "six<2"]
    assert "pip install ., which only the image's build can tell" in report
    assert not (project.folder / "was-run").exists()


def test_redirections_and_here_documents_in_a_dockerfile(project):
    text = "FROM python:3.9\nRUN pip install a 2>&1 | tee log\nRUN <<EOT\npip install b > /dev/null\nEOT\n"
    text += "COPY <<EOT /notes\npip install c\nEOT\nRUN pip install d=1 2>/dev/null"
    assert init(project, {"Dockerfile": text})[0]["pip"] == ["a", "b", "d==1"]


def test_files_that_contradict_each_other_are_reported(project):
    files = {"environment.yml": ENVIRONMENT, "Dockerfile": "FROM nvidia/cuda:12.1.1-cudnn8-devel"}
    manifest, report = init(project, files)
    assert pins_of(manifest) == "11.3 - - 3.8.5"
    assert "contradict each other: - cuda 11.3 was taken" in report


def test_a_file_that_contradicts_itself_is_left_to_the_user(project):
    files = {"requirements.txt": "torch>=2.2\nnvidia-cuda-runtime-cu11\nnvidia-cuda-runtime-cu12"}
    write_files(project.folder, files)
    assert "asks for both cuda 11 and 12" in project.failure("init")
    assert "nvidia-cuda-runtime-cu11" not in init(project, files, "--cuda", "12.4")[0]["pip"]


def test_options_and_refusals(project):
    assert "found nothing to pin" in project.failure("init")
    assert "not a version" in project.failure("init", "--cuda", "11,8")
    assert pins_of(init(project, {}, "--cuda", "11.8", "--cudnn", "8.9")[0]) == "11.8+nvcc 8.9 gcc 11 -"
    before = (project.folder / "envrun.yaml").read_text()
    assert "exists already" in project.failure("init", "--cuda", "12.4")
    assert (project.folder / "envrun.yaml").read_text() == before


def test_no_credential_is_carried_over(project):
    text = (
        "channels: [https://me:secret@example.org/c]\ndependencies:\n- pip: [six, '-i https://me:secret@example.org']"
    )
    manifest, report = init(project, {"environment.yml": text})
    assert (manifest["pip"], "secret" in report + str(manifest), report.count("credential")) == (["six"], False, 2)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("environment.yml", ENVIRONMENT),
        ("requirements.txt", "torch==1.13.1\nsix"),
        ("Dockerfile", DOCKERFILE),
        ("pixi.toml", PIXI),
    ],
    ids=["conda", "pip", "docker", "pixi"],
)
def test_a_file_as_windows_saves_it(project, name, text, encoding):
    clean = init(project, {name: text})
    (project.folder / "envrun.yaml").unlink()
    (project.folder / name).write_bytes(text.replace("\n", " \r\n").encode(encoding))
    assert init(project, {}) == clean


@pytest.mark.linux
def test_the_last_commit_dates_what_has_no_version(project):
    write_files(project.folder, {"requirements.txt": "torch"})
    script = "git init -q; git add .; git -c user.name=a -c user.email=a@example.org commit -qm a"
    script += "; git config log.showSignature true; git config gpg.program 'touch was-run'"
    subprocess.run(
        ["sh", "-ec", script], cwd=project.folder, env={"GIT_COMMITTER_DATE": "2021-06-01T12:00:00Z"}, check=True
    )
    manifest, _ = init(project, {})
    assert (manifest["as-of"], pins_of(manifest), manifest["pip"][0]) == ("2021-06-01", "10.2 - - 3.8", "torch==1.8.*")


@pytest.mark.linux
def test_the_active_environment(project, tmp_path):
    site = "lib/python3.10/site-packages"
    origin = {"channel": "https://example.org/team/linux-64", "url": "https://cdn.example.org/files/1234"}
    files = {
        "conda-meta/python.json": json.dumps({"name": "python", "version": "3.10.4", "build": "h1"} | origin),
        "conda-meta/scipy.json": json.dumps({"name": "scipy", "version": "1.9.0", "build": "h2"} | origin),
        f"{site}/scipy-1.9.0.dist-info/INSTALLER": "conda",
        f"{site}/torch-2.0.1+cu118.dist-info/INSTALLER": "pip",
    }
    assert "is active" in project.failure("init", "--from-active")
    project.variables["CONDA_PREFIX"] = str(write_files(tmp_path / "conda", files))
    manifest, _ = init(project, {}, "--from-active")
    assert (pins_of(manifest), manifest["packages"]) == ("11.8 - - 3.10.4", ["scipy==1.9.0"])
    assert manifest["channels"][0] == "https://example.org/team"
    assert manifest["pip"][-1] == "torch==2.0.1+cu118"
