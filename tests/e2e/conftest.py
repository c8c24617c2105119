import functools
import json
import os
import re
import shutil
import subprocess
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pypi
import pytest
import standins
from channel import Channel

BUILD = Path(os.environ.get("ENVRUN_BUILD", Path(__file__).parents[2] / "build"))


class Project:
    """A folder with a manifest, and a machine on which envrun can reach nothing but the given mirror."""

    def __init__(self, root, mirror):
        self.envrun = BUILD / "bin/envrun"
        self.folder, self.cache = root / "project", root / "cache"
        self.lock = self.folder / "envrun.lock"
        self.folder.mkdir(parents=True, exist_ok=True)
        self.cuda = "cuda: {version: 12.4, components: [nvcc, cudart]}\n"
        self.variables = {
            "PATH": "/usr/bin:/bin",
            "HOME": str(root / "home"),
            "ENVRUN_CACHE": str(self.cache),
            "ENVRUN_CONDA_MIRROR": mirror.as_uri(),
            "PIP_INDEX_URL": (root / "no-index").as_uri(),
            "ENVRUN_NVIDIA_MIRROR": (root / "no-mirror").as_uri(),
        }

    def write(self, manifest):
        (self.folder / "envrun.yaml").write_text(manifest)
        return self

    def pins(self, manifest):
        """For a project with the working Python."""
        return self.write(f"python: {pypi.RELEASE}\n{manifest}")

    def start(self, *arguments, cwd=None, options=None, **variables):
        settings = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | (options or {})
        environment = self.variables | {name: str(value) for name, value in variables.items()}
        return subprocess.Popen(
            [self.envrun, *arguments], cwd=cwd or self.folder, env=environment, text=True, **settings
        )

    def run(self, *arguments, **variables):
        process = self.start(*arguments, **variables)
        output, errors = process.communicate(timeout=120)
        return subprocess.CompletedProcess(arguments, process.returncode, output, errors)

    def output(self, *arguments, **variables):
        result = self.run(*arguments, **variables)
        assert result.returncode == 0, result.stderr
        return result.stdout.strip()

    def shell(self, script, **variables):
        return self.output("sh", "-c", script, **variables)

    def failure(self, *arguments, **variables):
        result = self.run(*arguments, **variables)
        assert (result.returncode, result.stdout) == (125, ""), result.stderr
        return result.stderr

    def job_variables(self, *options, **variables):
        return dict(line.split("=", 1) for line in self.output(*options, "env", "-0", **variables).split("\0") if line)

    def info(self):
        return json.loads(self.output("info", "--json"))

    def prefix(self):
        return Path(self.shell('echo "$ENVRUN_PREFIX"'))

    def locked(self, *options):
        """Locks, and returns each package's VERSION-BUILD."""
        self.output("lock", *options)
        pattern = r"path: \S+/(\S+)-([^-\s]+-[^-\s]+)\.(?:conda|tar\.bz2)"
        return dict(re.findall(pattern, self.lock.read_text()))


@pytest.fixture
def channel(tmp_path):
    return Channel(tmp_path / "mirror/conda-forge")


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path, tmp_path / "mirror")


@pytest.fixture(scope="session")
def gpu_mirror(tmp_path_factory):
    mirror = tmp_path_factory.mktemp("mirror")
    standins.gpu_channel(mirror / "conda-forge", tmp_path_factory.mktemp("built"))
    return mirror


@pytest.fixture
def job(tmp_path, gpu_mirror):
    """A project that pins stand-ins for everything."""
    project = Project(tmp_path, gpu_mirror)
    project.everything = project.cuda + "cudnn: 8.9\ncompiler: gcc 12\npython: 3.10\n"
    return project.write(project.everything)


@pytest.fixture(scope="session")
def python_mirror(tmp_path_factory):
    mirror = tmp_path_factory.mktemp("mirror")
    pypi.python_channel(mirror / "conda-forge", tmp_path_factory.mktemp("built"), BUILD / "python-tools/bin/uv")
    return mirror


@pytest.fixture
def index(tmp_path):
    return pypi.Index(tmp_path / "mirror/simple")


@pytest.fixture
def pip(tmp_path, python_mirror, server):
    """A project with a working Python, whose index is on loopback."""
    project = Project(tmp_path, python_mirror)
    project.variables["PIP_INDEX_URL"] = f"http://{server.address}/simple"
    yield project
    shutil.rmtree(project.cache, ignore_errors=True)


@pytest.fixture(scope="session")
def stray(tmp_path_factory):
    return standins.stray_toolkit(tmp_path_factory.mktemp("host") / "cuda-11.1")


@pytest.fixture(scope="session")
def load(tmp_path_factory):
    """A program that opens the library that it is given, and prints its version or "refused"."""
    return standins.program(tmp_path_factory.mktemp("tools") / "load", standins.LOADER)


class Handler(SimpleHTTPRequestHandler):
    def do_GET(self):
        if not self.server.intercept(self):
            super().do_GET()

    def log_request(self, code="-", size="-"):
        self.server.requests.append((self.path.rsplit("/", 2)[-2], self.path.rsplit("/", 1)[-1], int(code)))

    def end_headers(self):
        self.send_header("Cache-Control", "no-store")
        super().end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, project):
    """Serves the project's mirror on loopback. `intercept(handler)` may answer a request itself and return True."""
    with ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=tmp_path / "mirror")) as http:
        http.requests, http.intercept = [], lambda _: False
        http.address = f"127.0.0.1:{http.server_port}"
        project.variables["ENVRUN_CONDA_MIRROR"] = f"http://{http.address}"
        threading.Thread(target=http.serve_forever, args=[0.01], daemon=True).start()
        yield http
        http.shutdown()
