import hashlib
import io
import sys
import tarfile
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest

from rescaps_lib.cli import app
from rescaps_lib.datasets.published import downloads, tut2017
from rescaps_lib.datasets.published.downloads import Part, fetch, files_sha256, require
from rescaps_lib.support.errors import InputError
from rescaps_lib.support.files import files_under

CLIPS = {"set/audio/a.wav": b"first" * 999, "set/audio/b c.wav": b"second" * 999}


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def tarred(files):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*.*")}


@pytest.fixture
def site(monkeypatch):
    """A local server. ``site.part(name, body)`` publishes a file, and ``site.hang_up`` cuts replies short."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    site = SimpleNamespace(files={}, requests=[], hang_up=False, refusals=[])
    monkeypatch.setattr(downloads, "PAUSES", (0, 0))

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            site.requests.append(self.path)
            if not self.headers["User-Agent"].startswith("rescaps/"):  # as Zenodo does
                self.send_error(403)
                return
            if site.refusals:
                self.send_error(site.refusals.pop(0))
                return
            if (body := site.files.get(self.path)) is None:
                self.send_error(404)
                return
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body[: len(body) // 2] if site.hang_up else body)

        def log_message(self, *_):
            pass

    def part(name, body, md5=None):
        site.files[f"/{name}"] = body
        return Part("the audio", "audio/*.wav", 2, {f"http://127.0.0.1:{server.server_port}/{name}": md5})

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        site.part = part
        yield site
        server.shutdown()


@pytest.mark.parametrize(("name", "pack"), [("a.zip", zipped), ("a.tar.gz", tarred)])
def test_an_archive_is_fetched_once_and_leaves_only_its_files(site, tmp_path, name, pack):
    body = pack(CLIPS)
    part = site.part(name, body, hashlib.md5(body).hexdigest())
    assert fetch(tmp_path, [part]) == fetch(tmp_path, [part]) == [tmp_path / name for name in CLIPS]
    assert contents(tmp_path) == CLIPS
    assert len(site.requests) == 1


def test_a_part_may_span_archives_share_one_or_be_a_plain_file(site, tmp_path):
    first, second = ({name: content} for name, content in CLIPS.items())
    one, two = site.part("1.zip", zipped(first | {"meta.txt": b"m"})), site.part("2.zip", zipped(second))
    parts = [
        replace(one, urls=one.urls | two.urls),
        replace(one, pattern="meta.txt", count=1),
        replace(site.part("list.tsv", b"rows"), pattern="list.tsv", count=1),
    ]
    fetch(tmp_path, parts)
    assert contents(tmp_path) == CLIPS | {"meta.txt": b"m", "list.tsv": b"rows"}
    assert site.requests == ["/1.zip", "/2.zip", "/list.tsv"]


def test_a_download_that_ends_early_is_noticed_and_the_next_try_completes_it(site, tmp_path):
    part = replace(site.part("list.tsv", b"rows" * 99), pattern="list.tsv", count=1)
    site.hang_up = True
    with pytest.raises(InputError, match=r"Could not download .*list\.tsv.*try again"):
        fetch(tmp_path, [part])
    assert not list(tmp_path.iterdir()) and len(site.requests) == 3
    site.hang_up = False
    fetch(tmp_path, [part])
    assert contents(tmp_path) == {"list.tsv": b"rows" * 99}


@pytest.mark.parametrize("leftovers", [{}, {"a.wav": b"", "b c.wav": b""}, {"a.wav": b"first" * 999}])
def test_empty_folders_empty_files_and_half_a_part_are_completed(site, tmp_path, leftovers):
    (tmp_path / "set/audio").mkdir(parents=True)
    for name, content in leftovers.items():
        (tmp_path / "set/audio" / name).write_bytes(content)
    fetch(tmp_path, [site.part("a.zip", zipped(CLIPS))])
    assert contents(tmp_path) == CLIPS


@pytest.mark.parametrize(
    ("name", "body", "md5", "message"),
    [
        ("a.zip", zipped(CLIPS), "0" * 32, "MD5"),
        ("a.zip", zipped(CLIPS)[:-50], None, "damaged"),
        ("a.tar.gz", tarred(CLIPS)[:-50], None, "damaged"),
        ("a.zip", b"<html>Log in to the network</html>", None, "damaged"),
        ("a.zip", zipped({"set/audio/": b""}), None, "did not hold the audio"),
        ("a.tar.gz", tarred(CLIPS | {"../../../outside.txt": b"x"}), None, "unsafe"),
        ("a.zip", None, None, "HTTP 404"),
    ],
    ids=["md5", "cut zip", "cut tar", "web page", "only folders", "path outside", "gone"],
)
def test_a_bad_download_installs_nothing(site, tmp_path, name, body, md5, message):
    with pytest.raises(InputError, match=message):
        fetch(tmp_path / "data", [site.part(name, body, md5)])
    assert list(tmp_path.rglob("*")) == [tmp_path / "data"]


def test_a_busy_server_is_asked_again_and_one_that_refuses_is_not(site, tmp_path):
    part, site.refusals = site.part("a.zip", zipped(CLIPS)), [404, 429, 503]
    with pytest.raises(InputError, match="HTTP 404"):
        fetch(tmp_path, [part])
    assert len(site.requests) == 1
    fetch(tmp_path, [part])
    assert contents(tmp_path) == CLIPS


def test_a_tar_gives_no_links(site, tmp_path):
    buffer, link = io.BytesIO(), tarfile.TarInfo("set")
    link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path)
    with (
        tarfile.open(fileobj=buffer, mode="w:gz") as new,
        tarfile.open(fileobj=io.BytesIO(tarred(CLIPS))) as old,
    ):
        new.addfile(link)
        for member in old:
            new.addfile(member, old.extractfile(member))
    fetch(tmp_path / "data", [site.part("a.tar.gz", buffer.getvalue())])
    assert contents(tmp_path) == {f"data/{name}": content for name, content in CLIPS.items()}


def test_a_zip_member_cannot_land_outside(site, tmp_path):
    fetch(tmp_path / "data", [site.part("a.zip", zipped(CLIPS | {"../../../outside.txt": b"x"}))])
    assert list(tmp_path.iterdir()) == [tmp_path / "data"]


def test_an_archive_with_no_stable_hash_is_checked_by_its_files(site, tmp_path):
    good = site.part("good.zip", zipped(CLIPS))
    sha256 = files_sha256(fetch(tmp_path / "first", [good]))
    repacked = site.part("again.zip", zipped({f"top/{name}": CLIPS[name] for name in reversed(CLIPS)}))
    assert len(fetch(tmp_path / "second", [replace(repacked, sha256=sha256)])) == 2
    altered = site.part("bad.zip", zipped(CLIPS | {"set/audio/a.wav": b"other"}))
    with pytest.raises(InputError, match="as published"):
        fetch(tmp_path / "third", [replace(altered, sha256=sha256)])


def test_offline_says_where_to_put_a_copy(site, tmp_path, monkeypatch):
    import requests

    def offline(*_, **__):
        raise requests.ConnectionError

    monkeypatch.setattr(requests, "get", offline)
    monkeypatch.setattr(downloads, "PAUSES", (-1,))  # a pause would raise: an offline book must not wait
    with pytest.raises(InputError, match="Check the connection") as caught:
        fetch(tmp_path, [site.part("a.zip", zipped(CLIPS))])
    assert f"unpack it in {tmp_path}" in str(caught.value)


def test_a_read_only_folder_serves_what_it_has_and_explains_what_it_cannot_take(site, tmp_path, monkeypatch):
    part = site.part("a.zip", zipped(CLIPS))
    fetch(tmp_path / "whole", [part])

    def refuse(*_, **__):  # permission bits would not stop root
        raise OSError(30, "Read-only file system")

    monkeypatch.setattr(Path, "mkdir", refuse)
    assert len(fetch(tmp_path / "whole", [part])) == 2
    with pytest.raises(InputError, match=r"Read-only file system\. Set RESCAPS_DATA"):
        fetch(tmp_path / "empty", [part])
    assert len(site.requests) == 1


def test_require_names_just_the_missing_parts_and_downloads_nothing(site, tmp_path):
    audio = site.part("a.zip", zipped(CLIPS))
    labels = replace(site.part("meta.zip", b""), name="the labels", pattern="meta.txt", count=1)
    fetch(tmp_path, [audio])
    with pytest.raises(InputError) as caught:
        require(tmp_path, [audio, labels, Part("the extras", "*.x", source="ask for them")], name="desed")
    message = str(caught.value)
    assert all(text in message for text in ["the labels", "rescaps fetch desed", "meta.zip", "ask for them"])
    assert "the audio" not in message
    assert len(site.requests) == 1


def test_files_under_follows_links_once_and_skips_hidden_files(tmp_path):
    for name in ["data/a.wav", "data/._a.wav", "data/.git/b.wav", "data/__MACOSX/c.wav", "disk/d.wav"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "data/linked").symlink_to(tmp_path / "disk")
    (tmp_path / "data/loop").symlink_to(tmp_path / "data")
    assert files_under(tmp_path / "data") == [tmp_path / "data/a.wav", tmp_path / "data/linked/d.wav"]


@pytest.mark.parametrize(
    ("options", "asked"), [([], ["/a.zip", "/b.zip"]), (["--fold", "1"], ["/a.zip"]), (["--no-download"], [])]
)
def test_the_command_fetches_into_the_data_folder_and_then_loads(site, tmp_path, monkeypatch, options, asked):
    first = site.part("a.zip", zipped(CLIPS))
    second = replace(site.part("b.zip", zipped({"b.ann": b"0 1 car"})), pattern="b.ann", count=1)
    monkeypatch.setenv("RESCAPS_DATA", str(tmp_path))
    monkeypatch.setattr(tut2017, "DEVELOPMENT", (first,))
    monkeypatch.setattr(tut2017, "PARTS", (first, second))
    monkeypatch.setattr(tut2017, "load", lambda **_: sys.exit("Loading"))
    with pytest.raises(SystemExit, match="Loading"):
        app(["fetch", "tut2017", *options], standalone_mode=False)
    assert site.requests == asked
    assert (tmp_path / "tut2017/set/audio/a.wav").exists() == bool(asked)
