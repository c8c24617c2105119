"""tar, ZIP and .conda files as other tools really write them."""

import bz2
import gzip
import hashlib
import io
import lzma
import random
import shutil
import struct
import subprocess
import tarfile
import zipfile
import zlib

import pytest
from channel import PLATFORM, Link, compress, tar_of


def unpacked(project, data):
    (project.folder / "own").write_bytes(data)
    folder = project.write("bundles: [{name: own, path: own}]").prefix() / "opt/own"
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def refusal(project, data):
    (project.folder / "own").write_bytes(data)
    return project.write("bundles: [{name: own, path: own}]").failure("true")


def zip_of(members, method=zipfile.ZIP_STORED, comment=b""):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, data in members:
            archive.writestr(name, data)
        archive.comment = comment
    return buffer.getvalue()


def hard_link(target):
    entry = tarfile.TarInfo()
    entry.type, entry.linkname = tarfile.LNKTYPE, target
    return entry


@pytest.mark.parametrize("first", ["PKG-INFO", "#!x"])
def test_a_tar_whose_first_name_looks_like_another_format(project, first):
    assert unpacked(project, tar_of([(first, "a"), ("z", "b")])) == {first: b"a", "z": b"b"}


def test_a_file_that_tar_was_given_twice(project):
    assert unpacked(project, tar_of([("f", "a"), ("f", hard_link("f")), ("g", "")])) == {"f": b"a", "g": b""}


def test_a_tar_that_would_lose_something_is_refused(project):
    link, buffer = hard_link("f"), io.BytesIO()
    link.name, link.size, link.pax_headers = "h", 3, {"comment": "x"}
    with tarfile.open(fileobj=buffer, mode="w") as tar:
        tar.addfile(tarfile.TarInfo("f"))
        tar.addfile(link, io.BytesIO(b"abc"))
    assert "content of its own" in refusal(project, buffer.getvalue())
    assert "not a valid archive" in refusal(project, tar_of([("x" * 200, "")]).replace(b"210 path", b"2x0 path"))
    assert "empty file" in refusal(project, b"")


def test_bzip2_with_padding_and_cut_between_two_entries(project):
    tar = tar_of([("f", "a"), ("g", "b")])
    assert unpacked(project, bz2.compress(tar) + bytes(3_000_000)) == {"f": b"a", "g": b"b"}
    assert "has no end" in refusal(project, bz2.compress(tar[:1024]) + bz2.compress(tar[1024:])[:30])


@pytest.mark.linux
def test_a_makeself_file_of_ones_own_keeps_every_name(project, tmp_path):
    (tmp_path / "content").mkdir()
    for name in ("insight.h", "a.run"):
        (tmp_path / "content" / name).touch()
    subprocess.run(["makeself", "--quiet", tmp_path / "content", tmp_path / "a.run", "label", "true"], check=True)
    assert unpacked(project, (tmp_path / "a.run").read_bytes()) == {"insight.h": b"", "a.run": b""}
    (tmp_path / "content/a.run").write_bytes(random.Random(5).randbytes(254_000))
    subprocess.run(["makeself", "--quiet", "--xz", tmp_path / "content", tmp_path / "a.run", "a", "true"], check=True)
    assert len(unpacked(project, (tmp_path / "a.run").read_bytes() + b"signature")) == 2
    assert "not a valid archive" in refusal(project, flipped((tmp_path / "a.run").read_bytes(), 100_000))


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2])
def test_a_zip_file_keeps_its_names_as_they_are(project, method):
    files = {"e\u0301": b"1", "\u00e9": b"2", "\u6570/\u212b": bytes(600_000), "empty": b""}
    assert unpacked(project, zip_of(files.items(), method, comment=b"c" * 20_000)) == files


def test_a_zip_file_from_windows(project):
    renamed, in_folder = zipfile.ZipInfo("new"), zipfile.ZipInfo("lib\\cafX")
    stale_name = b"\1" + struct.pack("<I", zlib.crc32(b"old")) + b"old"
    renamed.extra, in_folder.create_system = struct.pack("<HH", 0x7075, len(stale_name)) + stale_name, 0
    data = zip_of([(renamed, "a"), (in_folder, "b")]).replace(b"cafX", "caf\u00e9".encode("cp437"))
    assert unpacked(project, data) == {"new": b"a", "lib/caf\u00e9": b"b"}


@pytest.mark.linux
def test_a_zip_files_links_and_programs(project):
    link, program = zipfile.ZipInfo("bin/link"), zipfile.ZipInfo("bin/tool")
    link.external_attr, program.external_attr = 0o120777 << 16, 0o100755 << 16
    unpacked(project, zip_of([(link, "tool"), (program, "#!/bin/sh\necho ran"), ("other", "")]))
    assert project.output("link") == "ran"
    assert "outside the bundle" in refusal(project, zip_of([(link, "../../..")]))
    assert "outside the bundle" in refusal(project, zip_of([("../escaped", "")]))


def test_a_damaged_zip_file_is_refused(project):
    data = zip_of([("f", "content" * 100)], zipfile.ZIP_DEFLATED)
    assert "cannot unpack own" in refusal(project, data.replace(struct.pack("<I", 700), struct.pack("<I", 1000)))
    assert "cannot unpack own" in refusal(project, zip_of([("f", "content")]).replace(b"content", b"changed"))
    assert "cannot unpack own" in refusal(project, data[:-30])


def by_hand(members, descriptors):
    """A member's descriptor is None where its size comes first, and else the bytes that open what follows its data."""
    body = directory = b""
    for (name, data), descriptor in zip(members, descriptors, strict=True):
        facts, flags = struct.pack("<3I", zlib.crc32(data), len(data), len(data)), 0 if descriptor is None else 8
        start, lengths = struct.pack("<5H", 20, flags, 0, 0, 33), struct.pack("<2H", len(name), 0)
        directory += b"PK\1\2\24\3" + start + facts + lengths + bytes(10) + struct.pack("<I", len(body)) + name.encode()
        body += b"PK\3\4" + start + (bytes(12) if flags else facts) + lengths + name.encode() + data
        body += descriptor + facts if flags else b""
    return body + directory + struct.pack("<4s4H2IH", b"PK\5\6", 0, 0, 3, 3, len(directory), len(body), 0)


def with_a_superseded_member(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(members[1][0], compress("zstd", tar_of([("old", "")])))
        archive.filelist.clear()
        archive.NameToInfo.clear()
        for name, data in members:
            archive.writestr(name, data)
    return buffer.getvalue()


def appended_to(old, members):
    buffer = io.BytesIO()
    buffer.write(old)
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in members:
            archive.writestr(name, data)
    return buffer.getvalue()


REPACKED = {
    "mixed": lambda members: by_hand(members, [None, b"PK\7\x08", b"PK\7\x08"]),
    "bare-descriptors": lambda members: by_hand(members, [b""] * 3),
    "extra": lambda members: zip_of([*members, ("__MACOSX/._" + members[1][0], "x" * 100)]),
    "appended": lambda members: appended_to(
        zip_of([(n, compress("zstd", tar_of([("old", "")]))) for n, _ in members]), members
    ),
    "superseded": with_a_superseded_member,
}


@pytest.mark.parametrize("way", REPACKED)
def test_a_conda_file_is_what_its_directory_says(project, channel, way):
    data = random.Random(1).randbytes(200_000) + b"PK\7\x08" + random.Random(2).randbytes(200_000)
    path = channel.add("a", "1", {"data": data})
    with zipfile.ZipFile(path) as archive:
        repacked = REPACKED[way]([(name, archive.read(name)) for name in archive.namelist()])
    path.write_bytes(repacked)
    record = channel.indexes[PLATFORM]["packages.conda"][path.name]
    record |= {"size": len(repacked), "sha256": hashlib.sha256(repacked).hexdigest()}
    channel.write_index(PLATFORM)
    assert (project.write("packages: [a]").prefix() / "data").read_bytes() == data
    assert list(project.cache.glob("v1/bundles/*/old")) == []


def test_an_old_package_with_accents_in_its_names(project, channel):
    files = {"e\u0301": "a", "\u212b": "b", "1\u212be\u0301": "c", "link": Link("e\u0301")}
    channel.add(
        "a", "1", files, suffix=".tar.bz2", info={"paths.json": None, "files": "e\u0301\n\u212b\n1\u212be\u0301"}
    )
    prefix = project.write("packages: [a]").prefix()
    assert [(prefix / name).read_text() for name in ("e\u0301", "\u212b")] == ["a", "b"]


def flipped(data, at):
    return data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]


@pytest.mark.parametrize(
    "pack", [gzip.compress, lzma.compress, lambda data: compress("zstd", data)], ids=["gz", "xz", "zst"]
)
def test_a_tars_own_checksums_count(project, pack):
    packed = pack(tar_of([("f", random.Random(3).randbytes(100_000))]) + bytes(2**20))
    assert "not a valid archive" in refusal(project, flipped(packed, 50_000))
    assert "not a valid archive" in refusal(project, packed[:-6])


def test_no_part_of_a_tar_is_skipped(project):
    tar = tar_of([(name, name) for name in "fgh"])
    assert "not a valid archive" in refusal(project, tar[:1024] + bytes(512) + tar[1536:])
    streams = [bz2.compress(tar[:1024]), flipped(bz2.compress(tar[1024:2048]), 5), bz2.compress(tar[2048:])]
    assert "not a valid archive" in refusal(project, b"".join(streams))
    for pack in (gzip.compress, bz2.compress):
        first, second = (pack(tar_of([(name, name)])) + bytes(100) for name in "fg")
        assert unpacked(project, first + second) == {"f": b"f", "g": b"g"}
        assert "not a valid archive" in refusal(project, first + flipped(second, 4 if pack is bz2.compress else 0))


@pytest.mark.parametrize("name", ["\u00e9\u6570" * 21, "e\u0301" * 40], ids=["composed", "decomposed"])
def test_a_long_link_target_in_gnus_format(project, name):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w", format=tarfile.GNU_FORMAT) as tar:
        tar.addfile(tarfile.TarInfo(name))
        for kind, link_name in ((tarfile.SYMTYPE, "soft"), (tarfile.LNKTYPE, "hard")):
            link = tarfile.TarInfo(link_name)
            link.type, link.linkname = kind, name
            tar.addfile(link)
    assert set(unpacked(project, buffer.getvalue())) >= {"soft", "hard"}


def test_only_a_conda_package_loses_the_links_of_its_build(project, channel):
    assert "info/test/l" in unpacked(project, tar_of([("info/test/f", ""), ("info/test/l", Link("f")), ("g", "")]))
    extra = [("info/recipe/a", Link("/builder")), ("info/recipe/b", hard_link("info/recipe/a"))]
    channel.add("a", "1", {"f": "kept"}, suffix=".tar.bz2", extra=extra)
    assert (project.write("packages: [a]").prefix() / "f").read_text() == "kept"


def test_what_only_looks_like_another_kind(project):
    assert unpacked(project, tar_of([("\u00e9/", ""), ("\u00e9/f", "a"), ("g", "")])) == {"\u00e9/f": b"a", "g": b""}
    text = b"m" * 226 + b"ustard"
    assert unpacked(project, zip_of([("f", text), ("g", "")])) == {"f": text, "g": b""}


def test_a_folder_that_macos_has_packed_is_stepped_into(project):
    assert unpacked(project, tar_of([("._wrap", "x"), ("wrap/f", "a")])) == {"f": b"a"}


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_a_zip_files_large_members(project):
    members = [(name, name.encode() * 17_000_000) for name in "abc"] + [("a", b"later"), ("d", b"small")]
    assert unpacked(project, zip_of(members, zipfile.ZIP_DEFLATED)) == dict(members)


def test_a_large_first_file_in_an_archive_of_unknown_size(project, server, tmp_path):
    entry, noise = tarfile.TarInfo("large"), random.Random(6).randbytes(3_000_000)
    entry.size = 400 * 2**20
    zeros = compress("zstd", bytes(2**20 * 100)) * 4
    data = compress("zstd", entry.tobuf()) + zeros + compress("zstd", tar_of([("noise", noise)]))
    (tmp_path / "mirror").mkdir(exist_ok=True)
    (tmp_path / "mirror/own").write_bytes(data)
    bundle = f"{{name: own, url: 'http://{server.address}/own', sha256: {hashlib.sha256(data).hexdigest()}}}"
    assert (project.write(f"bundles: [{bundle}]").prefix() / "opt/own/large").stat().st_size == entry.size
    shutil.rmtree(project.cache, ignore_errors=True)


def test_all_of_a_bzip2_file_is_checked(project):
    packed = bz2.compress(tar_of([("f", "a"), ("g", "b")]))
    for damaged in (
        flipped(packed, len(packed) - 2),
        packed[:-3],
        packed + b"other",
        packed + bytes(3_000_000) + packed,
    ):
        assert "not a valid archive" in refusal(project, damaged)


def test_a_folder_with_a_size_does_not_swallow_entries(project):
    folder = tarfile.TarInfo()
    folder.type, folder.pax_headers = tarfile.DIRTYPE, {"size": "1024"}
    project.write("bundles: [{name: own, path: own}]")
    (project.folder / "own").write_bytes(tar_of([("d", folder), ("d/a", "a"), ("b", "b")]))
    result = project.run("fetch")
    assert "yet has a size" in result.stderr or (project.prefix() / "opt/own/d/a").exists()
