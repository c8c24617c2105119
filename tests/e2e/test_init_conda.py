"""`envrun init` on the forms that CEP 23 and CEP 24 allow."""

import pytest
from test_init import init


def from_environment(project, dependencies, more=""):
    return init(project, {"environment.yml": f"{more}\ndependencies: {dependencies}"})


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("spec-file.txt", "ffmpeg=6.1"),
        ("requirements.txt", "# $ conda create --name <env> --file <this file>\nffmpeg=6.1"),
        ("requirements.txt", "ffmpeg=6.1\nconda-forge::cmake"),
        ("requirements.txt", "# platform: linux-64\nffmpeg=6.1"),
        ("requirements.txt", "ffmpeg=6.1\nnumpy 1.26.*"),
        ("requirements.txt", "ffmpeg=6.1\nsix=1.16=py_0"),
        ("requirements.txt", "ffmpeg=6.1\nblas * mkl"),
        ("requirements.txt", "ffmpeg=6.1\nsix[build_number=1]"),
    ],
)
def test_a_list_of_conda_requirements_is_not_pips(project, name, text):
    manifest, _ = init(project, {name: text})
    assert (manifest["packages"][0], "pip" in manifest) == ("ffmpeg=6.1", False)


def test_an_explicit_list(project):
    lines = ["https://example.org/team/linux-64/x264-1%21164.3-h1_0.conda", "/build/linux-64/a-1-0.conda"]
    lines += ["httpx-1-0.conda", "https://example.org/loose/e-1-0.conda"]
    lines += ["./b-1-0.conda", "~/c-1-0.conda", "$CHANNEL/linux-64/d-1-0.conda"]
    manifest, report = init(project, {"spec-file.txt": "\n".join(["@EXPLICIT", *lines])})
    assert manifest["channels"] == ["https://example.org/team", "conda-forge"]
    assert (manifest["packages"], report.count("a file of one machine")) == (["x264==1!164.3"], 5)


def test_channels_keep_what_they_are(project):
    kept = ["https://example.org/pkgs/team", "filelab"]
    given = ["https://example.org/cloud/conda-forge/label/dev", *kept, "~/chan", "file:///chan"]
    manifest, report = from_environment(project, "[six]", f"channels: {given}")
    assert manifest["channels"] == ["conda-forge/label/dev", *kept, "conda-forge"]
    assert "the address of the channel conda-forge/label/dev" in report
    assert "a channel that is a folder" in report


@pytest.mark.parametrize("wanted", ["python>=3.8,<3.10", "python~=3.9.0", "python 3.8|3.9", "python[version='3.9.*']"])
def test_a_range_of_pythons(project, wanted):
    assert from_environment(project, [wanted, "six"])[0]["python"] == "3.9"


def test_nothing_is_dropped_in_silence(project):
    wanted = [
        "python=3.13=*_cp313t",
        "cudatoolkit>=11.1,<11.4",
        "cudnn>=8,<9",
        "gxx_linux-64=11",
        "sqlite",
        "openssl=1.1",
    ]
    manifest, report = from_environment(project, wanted, "category: dev")
    assert manifest["packages"] == ["python=*=*t", "cudnn>=8,<9", "sqlite"]
    told = ("cudatoolkit>=11.1,<11.4", "gxx_linux-64=11", "system libraries", "`category`")
    assert [words for words in told if words not in report] == []


def test_exact_versions_and_variants_stay(project):
    manifest, _ = from_environment(
        project, ["a 1.8 h1", "b==9=0", "c =1.8 h1", "d=1.*=h1", "blas=*=mkl", "e[version='(1)',build=b]"]
    )
    assert manifest["packages"] == ["a==1.8", "b==9", "c=1.8", "d=1.*", "blas=*=mkl", "e[version='(1)',build=b]"]


def test_selectors(project):
    dependencies = """
  - python=3.11  # [linux]
  - python=3.10  # [win]
  - a  # [osx or (linux and aarch64)]
  - b  #[not unix]
  - c  # [see the paper]
  - sel(unix): d
  - pip:
    - e  # [win]
    - f  # [osx]"""
    manifest, report = from_environment(project, dependencies)
    assert (manifest["python"], manifest["packages"]) == ("3.11", ["c", {"linux-64": "d"}, {"win-64": "b"}])
    assert manifest["pip"] == ["e ; sys_platform == 'win32'"]
    assert "python=3.10 for Windows alone" in report


def test_selectors_on_keys_and_sections(project):
    text = (
        "name: a # [linux]\nname: b # [win]\nchannels: # [osx]\n- apple\ndependencies:\n- a\t# [osx]\n- b # [windows]\n"
    )
    manifest, report = init(project, {"environment.yml": text + "- pip: # [osx]\n  - c\n- d"})
    assert (manifest, "no selector" in report) == ({"packages": ["b", "d"]}, True)


def test_a_requirement_keeps_its_channel(project):
    wanted = ["mine:ns:a", "b[channel=defaults]", "c[channel=mine,version='>1']", "https://example.org/bioconda::d"]
    manifest, _ = from_environment(project, [*wanted, "conda-forge/noarch::e"])
    assert manifest["packages"] == ["mine::a", "b", "mine::c[version='>1']", "bioconda::d", "conda-forge/noarch::e"]


def test_parts_of_no_named_cuda_are_reported(project):
    _, report = from_environment(project, ["python=3.9=*_pypy", "libcublas"])
    assert ("libcublas and any other part of CUDA" in report, "the pin is CPython" in report) == (True, True)


def test_a_local_project_lies_beside_its_environment_file(project):
    files = {"e/environment.yml": "dependencies: [pip: [-e ./sub]]", "e/sub/setup.py": ""}
    assert init(project, files, "--from", "e/environment.yml")[0]["pip"] == ["-e ./e/./sub"]


def test_an_explicit_list_of_several_channels_keeps_each_packages_own(project):
    lines = [f"https://example.org/{place}-1-0.conda" for place in ("conda-forge/linux-64/a", "pytorch/noarch/b")]
    manifest, _ = init(project, {"spec-file.txt": "\n".join(["@EXPLICIT", *lines])})
    assert manifest["packages"] == ["conda-forge::a==1", "pytorch::b==1"]


def test_pips_own_forms_stay_pips(project):
    lines = ["a (>=1)", "b >= 1, <2", "c[extra]==1", "d=1", "e==1 --hash=sha256:" + "0" * 64, "f===1.0", "g ~=1.2"]
    lines += ["h==1 \\", "    --hash=sha256:" + "0" * 64]
    assert "packages" not in init(project, {"requirements.txt": "\n".join(lines)})[0]


def test_a_selector_in_a_list_in_brackets(project):
    manifest, _ = from_environment(project, "[\n  a,  # why # [win]\n    b,\n  c]")
    assert manifest["packages"] == ["b", "c", {"win-64": "a"}]


def test_a_package_of_a_channel_that_is_lost_is_not_taken_from_another(project):
    lines = [
        "https://example.org/t/secret/team/linux-64/own-1-0.conda",
        "https://example.org/conda-forge/noarch/a-1-0.conda",
    ]
    manifest, report = init(project, {"spec-file.txt": "\n".join(["@EXPLICIT", *lines])})
    assert (manifest["packages"], "own, which is from" in report, "secret" in report) == (["a==1"], True, False)


def test_brackets_with_spaces_a_remark_after_a_selector_and_parts_on_request(project):
    items = ["a[channel=mine build=x*]", "'*/noarch::b'", "c  # [osx]  # see #12", "cuda-version=12.4", "libnpp-dev"]
    manifest, report = from_environment(project, "".join(f"\n- {item}" for item in items))
    assert (manifest["packages"], "in its `components`" in report) == (["mine::a[build='x*']", "*/noarch::b"], True)
