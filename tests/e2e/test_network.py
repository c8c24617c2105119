"""Servers and networks that misbehave. Cuts, stalls and waiting are in test_stress.py."""

import base64
import gzip
import random
import socket
import socketserver
import subprocess
import threading
import time
from pathlib import Path

import pytest
import standins
from web import Server

NOISE = random.Random(3).randbytes(300_000)
BASIC = "Basic " + base64.b64encode(b"me:secret").decode()


@pytest.fixture
def archive(project, channel):
    project.write("packages: [a]")
    return channel.add("a", "1", {"data": NOISE})


@pytest.fixture
def other(tmp_path):
    with Server(tmp_path / "mirror") as http:
        yield http


@pytest.fixture
def secure(tmp_path):
    pem = tmp_path / "private.pem"
    command = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    command += " -addext basicConstraints=CA:FALSE"
    subprocess.run([*command.split(), "-keyout", pem, "-out", pem], check=True, capture_output=True)
    with Server(tmp_path / "mirror", pem) as https:
        https.variables = {"ENVRUN_CONDA_MIRROR": f"https://{https.address}", "CURL_CA_BUNDLE": pem}
        yield https


def assert_arrives(project):
    assert (project.prefix() / "data").read_bytes() == NOISE


@pytest.mark.usefixtures("archive")
def test_a_server_that_ignores_ranges(project, server):
    server.on_archives(lambda h: h.send_file(stop_at=100_000), lambda h: h.send_file(heeds_range=False))
    assert_arrives(project)
    assert len(server.bodies) == 2


def test_a_file_that_changes_midway_is_fetched_from_its_start(project, server, archive):
    server.on_archives(lambda h: h.send_file(bytes(archive.stat().st_size), stop_at=100_000))
    assert_arrives(project)


@pytest.mark.usefixtures("archive")
def test_another_range_than_was_asked_for_is_refused(project, server):
    server.on_archives(lambda h: h.answer(206, b"x" * 10, Content_Range="bytes 5-14/15"))
    assert "another part of the file" in project.failure("true")
    assert_arrives(project)


@pytest.mark.usefixtures("archive")
def test_a_login_page_is_named_and_not_kept(project, server):
    for step in ("lock", "fetch"):
        server.intercept = lambda h: h.answer(200, b"\n<!DOCTYPE html><title>Sign in</title>")
        assert "wants you to log in" in project.failure(step)
        server.intercept = lambda _: False
        project.output(step)


@pytest.mark.parametrize("fault", ["absent", "busy", "damaged", "down"])
def test_the_next_mirror_takes_over(project, server, other, archive, fault):
    project.variables["ENVRUN_CONDA_MIRROR"] += f"|http://{other.address}"
    server.intercept = {
        "absent": lambda h: h.answer(404),
        "busy": lambda h: h.answer(503, Retry_After=3600),
        "damaged": lambda h: h.is_archive() and h.send_file(bytes(archive.stat().st_size)),
    }.get(fault)
    if fault == "down":
        server.__exit__()
    assert_arrives(project)


@pytest.mark.usefixtures("archive")
def test_a_credential_reaches_no_other_server_and_no_file(project, server, other, tmp_path):
    seen = {server: set(), other: set()}

    def redirect(handler):
        seen[server].add(handler.headers["Authorization"])
        path = handler.path.removeprefix("/t/tk-123")
        return handler.answer(302, Location=path if path != handler.path else f"http://{other.address}{path}")

    server.intercept, other.intercept = redirect, lambda h: seen[other].add(h.headers["Authorization"])
    project.variables["ENVRUN_CONDA_MIRROR"] = f"http://me:secret@{server.address}/t/tk-123"
    project.output("lock")
    other.intercept = lambda h: h.answer(401)
    message = project.failure("fetch")
    other.intercept = lambda h: seen[other].add(h.headers["Authorization"])
    assert_arrives(project)
    assert seen == {server: {BASIC}, other: {None}}
    written = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()) + message.encode()
    assert b"secret" not in written
    assert b"tk-123" not in written


@pytest.mark.usefixtures("archive")
def test_a_redirect_may_have_a_space(project, server):
    server.on_archives(lambda h: h.answer(302, Location=f"http://{server.address}{h.path}?name=a b"))
    assert project.run("fetch").returncode == 0


@pytest.mark.usefixtures("archive")
def test_endless_redirects_and_one_to_a_file_are_refused(project, server):
    server.on_archives(*[lambda h: h.answer(302, Location=h.path)] * 20)
    assert "more than 10 times" in project.failure("fetch")
    server.on_archives(lambda h: h.answer(302, Location="file://" + h.translate_path(h.path)))
    assert "cannot fetch a" in project.failure("fetch")


@pytest.mark.linux
@pytest.mark.usefixtures("archive")
def test_a_private_authority_and_no_step_down_to_http(project, secure, other):
    assert "CURL_CA_BUNDLE" in project.failure("lock", **secure.variables | {"CURL_CA_BUNDLE": ""})
    secure.on_archives(lambda h: h.answer(301, Location=f"http://{other.address}{h.path}"))
    assert "redirects from https to http:" in project.failure("fetch", **secure.variables)
    assert other.requests == []
    project.output("fetch", **secure.variables)


@pytest.mark.usefixtures("archive")
def test_a_proxy_is_used(project, server, other):
    def relay(handler):
        assert handler.headers["Proxy-Authorization"] == BASIC
        handler.path = handler.path.removeprefix(f"http://{server.address}")

    other.intercept = relay
    project.output("fetch", http_proxy=f"http://me:secret@{other.address}")
    assert (server.requests, len(other.bodies)) == ([], 1)


@pytest.mark.parametrize("served", [False, True])
def test_an_index_may_say_that_its_files_lie_elsewhere(project, channel, server, archive, served):
    subdir = archive.parent.name
    channel.indexes[subdir] |= {"repodata_version": 2, "info": {"subdir": subdir, "base_url": "../../pool/"}}
    channel.write_index(subdir)
    (channel.folder.parent / "pool").mkdir()
    archive.rename(channel.folder.parent / "pool" / archive.name)
    if served:
        archive.write_text("another file of that name")
    if not served:
        spaced = channel.folder.parent.rename(channel.folder.parent.with_name("my mirror"))
        project.variables["ENVRUN_CONDA_MIRROR"] = project.variables["PIP_INDEX_URL"].replace("no-index", spaced.name)
    assert_arrives(project)
    assert server.address not in project.lock.read_text()


def test_a_server_that_sends_less_than_the_range_and_no_total(project, server, archive):
    data = archive.read_bytes()

    def send_part(handler):
        start = int((handler.headers["Range"] or "bytes=0-")[6:].split("-")[0])
        part = data[start : start + 50_000]
        if not handler.headers["Range"]:
            return handler.send_file(stop_at=1000)
        return handler.answer(206, part, Content_Range=f"bytes {start}-{start + len(part) - 1}/*")

    server.intercept = lambda handler: handler.is_archive() and send_part(handler)
    assert_arrives(project)


def test_a_proxy_that_refuses_is_named(project, server, other):
    variables = {"ENVRUN_CONDA_MIRROR": f"https://{server.address}", "https_proxy": f"http://{other.address}"}
    assert "the proxy answered with HTTP status 501" in project.write("packages: [a]").failure("lock", **variables)


def test_a_mirror_that_withholds_the_platforms_index(project, channel, server, other, archive):
    channel.add("n", "1", subdir="noarch")
    server.intercept = lambda handler: archive.parent.name in handler.path and handler.answer(403)
    assert "status 403" in project.failure("lock")
    project.variables["ENVRUN_CONDA_MIRROR"] += f"|http://{other.address}"
    assert_arrives(project)


def raw(*pieces):
    def answer(handler):
        for piece in pieces:
            handler.wfile.write(piece)
        return True

    return answer


@pytest.mark.usefixtures("archive")
def test_a_login_page_that_arrives_in_pieces(project, server):
    server.intercept = raw(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\n\n\r\n6\r\n<html>\r\n0\r\n\r\n")
    assert "wants you to log in" in project.failure("lock")


def test_a_cut_that_looks_like_the_end(project, server, archive):
    left = [raw(b"HTTP/1.1 200 OK\r\nServer: x\r\nContent-Ty")]
    server.intercept = lambda handler: handler.path.endswith(".zst") and bool(left) and left.pop()(handler)
    project.output("lock")
    server.on_archives(
        raw(b"HTTP/1.1 200 OK\r\nContent-Ty"), raw(b"HTTP/1.0 200 OK\r\n\r\n", archive.read_bytes()[:9000])
    )
    assert_arrives(project)
    assert server.bodies == [archive.stat().st_size - 9000]


@pytest.mark.usefixtures("archive")
def test_a_bundle_is_asked_for_as_it_is(project, server):
    server.on_archives(lambda h: h.headers["Accept-Encoding"] != "identity" and h.answer(400))
    assert_arrives(project)


def test_a_proxy_that_wants_a_password_is_named(project, server, other):
    other.intercept = lambda handler: handler.answer(407)
    message = project.write("packages: [a]").failure("lock", http_proxy=f"http://{other.address}")
    assert "the proxy answered with HTTP status 407" in message


def test_a_socks_proxy_that_fails_is_tried_again(project, server):
    greetings = []

    class Refusal(socketserver.BaseRequestHandler):
        def handle(self):
            greetings.append(self.request.recv(100))
            self.request.sendall(b"\5\xff")

    with socketserver.TCPServer(("127.0.0.1", 0), Refusal) as proxy:
        threading.Thread(target=proxy.serve_forever, args=[0.01], daemon=True).start()
        project.write("packages: [a]").failure("lock", all_proxy=f"socks5://127.0.0.1:{proxy.server_address[1]}")
        proxy.shutdown()
    assert len(greetings) >= 4


def test_on_windows_condas_certificate_variables_are_passed_over(project, secure, archive):
    variables = secure.variables | {"CURL_CA_BUNDLE": "", "SSL_CERT_FILE": "absent.pem"}
    assert ("absent.pem" in project.run("lock", **variables).stderr) == (archive.parent.name == "linux-64")


@pytest.mark.linux
def test_a_private_authority_serves_the_python_index_too(pip, index, secure):
    index.wheel("lib", "1")
    pip.variables |= {"PIP_INDEX_URL": f"https://{secure.address}/simple"}
    (pip.folder / "inner").mkdir()
    pip.pins("pip: [lib]").output("fetch", cwd=pip.folder / "inner", CURL_CA_BUNDLE="../../private.pem")


def resolver(tmp_path, body):
    """Stands in for the name service, so that no lookup leaves the process."""
    source = f"""#define _GNU_SOURCE
        #include <dlfcn.h>
        #include <netdb.h>
        #include <unistd.h>
        int getaddrinfo(const char* name, const char* port, const struct addrinfo* hints, struct addrinfo** found) {{
            __typeof__(&getaddrinfo) real = dlsym(RTLD_NEXT, "getaddrinfo");
            {body}
        }}"""
    return standins.program(tmp_path / "resolver.so", source, "-shared", "-fPIC")


@pytest.mark.linux
@pytest.mark.unsanitized
@pytest.mark.usefixtures("archive")
def test_a_name_lookup_that_hangs_is_left(project, server, tmp_path):
    mirrors = f"http://mirror.test|http://{server.address}"
    variables = {"ENVRUN_CONDA_MIRROR": mirrors, "LD_PRELOAD": resolver(tmp_path, "for (;;) pause();")}
    project.output("lock")
    assert project.output("ls", "/proc/self/fd", **variables) == project.output("ls", "/proc/self/fd")


@pytest.mark.linux
@pytest.mark.unsanitized
@pytest.mark.usefixtures("archive")
def test_a_hosts_second_address_is_tried_when_the_first_is_silent(project, server, tmp_path):
    body = 'real("127.0.0.2", port, hints, found); return real("127.0.0.1", port, hints, &(*found)->ai_next);'
    # With its one place taken, it answers no more.
    address = ("127.0.0.2", server.server_port)
    with socket.create_server(address, backlog=0), socket.create_connection(address):
        mirror = f"http://mirror.test:{server.server_port}"
        project.output("lock", ENVRUN_CONDA_MIRROR=mirror, LD_PRELOAD=resolver(tmp_path, body))


@pytest.mark.usefixtures("archive")
def test_a_redirect_is_followed_whatever_its_body_and_not_until_it_is_whole(project, server):
    def redirect(handler):
        start = f"HTTP/1.1 302 Found\r\nConnection: close\r\nContent-Length: 50\r\nLocation: {handler.path}?é\r\n\r\n"
        return raw(start.encode())(handler)

    cuts = raw(b"HTTP/1.1 302 Found\r\nLoca"), raw(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n")
    server.on_archives(*cuts, redirect)
    assert_arrives(project)
    assert server.requests[-1][1].upper().endswith("?%C3%A9")


def test_a_server_that_compresses_unasked_is_named(project, server, archive):
    server.on_archives(lambda h: h.answer(200, gzip.compress(archive.read_bytes()), Content_Encoding="gzip"))
    assert "compresses it with gzip" in project.failure("fetch")


def test_an_index_that_is_cut_and_then_unchanged(project, server, archive):
    project.output("lock")
    left = [raw(b"HTTP/1.1 200 OK\r\nContent-Length: 999\r\n\r\n{" + b" " * 300)]
    wanted = f"{archive.parent.name}/repodata.json"
    server.intercept = lambda handler: handler.path.endswith(wanted) and bool(left) and left.pop()(handler)
    project.output("lock", "--update")
    assert (left, server.requests.count((archive.parent.name, "repodata.json", 304))) == ([], 1)


@pytest.mark.usefixtures("archive")
def test_a_server_that_does_not_know_zst(project, server):
    server.intercept = lambda handler: handler.path.endswith(".zst") and handler.answer(400)
    assert_arrives(project)


@pytest.mark.linux
def test_a_named_python_index_keeps_its_password(pip, index, server):
    index.wheel("lib", "1")
    server.intercept = lambda handler: handler.headers["Authorization"] != BASIC and handler.answer(401)
    del pip.variables["PIP_INDEX_URL"]
    pip.pins("pip: [lib]").output("fetch", UV_DEFAULT_INDEX=f"own=http://me:secret@{server.address}/simple")


@pytest.mark.linux
def test_the_systems_authorities_hold_beside_a_folder_of_them(pip, index, secure, tmp_path):
    """In Fedora's place for them."""
    index.wheel("lib", "1")
    (tmp_path / "empty").mkdir()
    script = """mount -t tmpfs none /etc; mkdir -p /etc/pki/ca-trust/extracted/pem
        cp "$0" /etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem; exec "$@" """
    pip.wrapper = ["unshare", "--map-root-user", "--mount", "sh", "-ec", script, secure.variables["CURL_CA_BUNDLE"]]
    pip.variables |= {"PIP_INDEX_URL": f"https://{secure.address}/simple", "SSL_CERT_DIR": str(tmp_path / "empty")}
    pip.pins("pip: [lib]").output("fetch")


@pytest.mark.usefixtures("archive")
def test_a_redirect_with_a_trailer(project, server):
    start = "HTTP/1.1 302 Found\r\nLocation: {}\r\nTransfer-Encoding: chunked\r\n\r\n0\r\nServer-Timing: a\r\n\r\n"
    server.intercept = lambda h: h.is_archive() and raw(start.format(h.path + "?moved").encode())(h)
    assert_arrives(project)


@pytest.mark.usefixtures("archive")
def test_an_empty_index_that_is_compressed_on_the_way(project, server):
    empty = gzip.compress(b"")
    server.intercept = lambda h: h.path.endswith("noarch/repodata.json") and h.answer(
        200, empty, Content_Encoding="gzip"
    )
    assert_arrives(project)


def test_a_long_proxy_password_is_not_shown(project, server):
    proxy = f"http://me:secret/{'x' * 300}@{server.address}"
    assert "secret" not in project.write("packages: [a]").failure("lock", http_proxy=proxy)


@pytest.mark.usefixtures("archive")
def test_the_longer_of_two_pauses_holds(project, server):
    asked = []

    def refuse(handler):
        asked.append(time.monotonic())
        if len(asked) == 2:
            time.sleep(0.2)
            return handler.answer(429, Retry_After=1)
        return len(asked) == 1 and handler.answer(429, Retry_After=2)

    server.intercept = refuse
    project.output("lock")
    assert asked[2] - asked[0] >= 2


@pytest.mark.usefixtures("archive")
def test_a_location_beside_a_success_and_a_cut_in_the_headers_last_line(project, server):
    left = [raw(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r")]

    def answer(handler):
        index = Path(handler.translate_path(handler.path))
        if index.name == "repodata.json" and index.exists():
            return left.pop()(handler) if left else handler.answer(200, index.read_bytes(), Location="/nothing")
        return False

    server.intercept = answer
    assert_arrives(project)
