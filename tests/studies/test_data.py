"""Getting a study's files: from a server on loopback, and from a folder."""

import hashlib
import json
import zipfile
from pathlib import Path

import pytest

from simmel import SimmelError
from simmel.studies import Data, Repository, github
from simmel.studies.data import data_folder

FILES = {"data/one.txt": "first", "two.txt": "second"}
HASHES = {name: hashlib.sha256(text.encode()).hexdigest() for name, text in FILES.items()}


@pytest.fixture
def origin(tmp_path):
    folder = tmp_path / "data" / "toy" / "origin"
    (folder / "data").mkdir(parents=True)
    for name, text in FILES.items():
        (folder / name).write_text(text)
    return folder


@pytest.fixture
def server(serve, origin):
    return serve(origin)


def toy(server, folder=None):
    return Data("toy", [Repository(server.url, HASHES)], folder)


def files_in(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def test_only_the_file_asked_for_is_downloaded_and_only_once(server):
    assert [toy(server).origin("data/one.txt", Path.read_text) for _ in range(2)] == ["first", "first"]
    assert server.requested == ["/data/one.txt"]


def test_the_cache_outlives_the_server_and_can_serve_as_a_data_folder(server, own_cache):
    toy(server).origin("two.txt", Path.read_text)
    server.stop()
    assert toy(server).origin("two.txt", Path.read_text) == "second"
    assert toy(server, own_cache / "studies").origin("two.txt", Path.read_text) == "second"


def test_a_damaged_cache_is_downloaded_again(server):
    toy(server).origin("two.txt", Path).write_text("damaged")
    assert toy(server).origin("two.txt", Path.read_text) == "second"


def test_a_wrong_hash_is_refused_and_nothing_is_kept(server, origin, own_cache):
    (origin / "two.txt").write_text("changed")
    with pytest.raises(SimmelError, match=r"two\.txt does not have the expected SHA-256"):
        toy(server).origin("two.txt", Path.read_text)
    assert not files_in(own_cache)


def test_a_server_that_is_down_gets_advice(server, own_cache):
    server.stop()
    with pytest.raises(SimmelError, match=r"cannot download .*two\.txt \([^()]*refused[^()]*\).*--data DIR"):
        toy(server).origin("two.txt", Path.read_text)
    assert not files_in(own_cache)


def test_a_file_that_has_gone_from_the_server(server, origin):
    (origin / "two.txt").unlink()
    with pytest.raises(SimmelError, match=r"cannot download .*404"):
        toy(server).origin("two.txt", Path.read_text)


def test_a_cache_that_cannot_be_written(server, own_cache):
    own_cache.write_text("a file, not a folder")
    with pytest.raises(SimmelError, match=r"cannot download .*cache"):
        toy(server).origin("two.txt", Path.read_text)


def test_each_file_comes_from_its_own_repository(server, serve, tmp_path):
    with zipfile.ZipFile(tmp_path / "more.zip", "w") as archive:
        archive.writestr("inner.txt", "third")
    other, digest = serve(tmp_path), hashlib.sha256((tmp_path / "more.zip").read_bytes()).hexdigest()
    data = Data("toy", [Repository(server.url, HASHES), Repository(other.url, {"more.zip": digest})], None)
    assert data.origin("more.zip", lambda path: zipfile.Path(path, "inner.txt").read_text()) == "third"
    assert data.origin("two.txt", Path.read_text) == "second"
    assert (server.requested, other.requested) == (["/two.txt"], ["/more.zip"])


def test_a_github_address_pins_the_commit():
    assert github("lab/study", "abc123", {}).url == "https://raw.githubusercontent.com/lab/study/abc123"


def test_a_folder_never_falls_back_on_the_network(server, origin, tmp_path):
    (origin / "data/one.txt").unlink()
    data = toy(server, tmp_path / "data")
    assert data.origin("two.txt", Path.read_text) == "second"
    with pytest.raises(SimmelError, match=r"one\.txt, which is missing. It is published at http"):
        data.origin("data/one.txt", Path.read_text)
    assert not server.requested


def test_an_edited_file_in_a_folder_is_used_and_noted(server, origin, tmp_path):
    (origin / "two.txt").write_text("edited")
    data = toy(server, tmp_path / "data")
    assert [data.origin(name, Path.read_text) for name in FILES] == ["first", "edited"]
    assert data.altered == {"two.txt"}


def test_a_table_that_cannot_be_downloaded(server, origin, tmp_path):
    (origin.parent / "means.csv").write_text("means")
    assert toy(server, tmp_path / "data").table("means.csv", Path.read_text, "the appendix") == "means"
    with pytest.raises(SimmelError, match=r"means\.csv, which cannot be downloaded.*--data.*the appendix"):
        toy(server).table("means.csv", Path.read_text, "the appendix")


def test_a_malformed_or_unlisted_file_is_named(server, tmp_path):
    data = toy(server, tmp_path / "data")
    with pytest.raises(SimmelError, match=r"two\.txt: cannot be read"):
        data.origin("two.txt", lambda path: json.loads(path.read_text()))
    with pytest.raises(SimmelError, match=r"did you mean 'two\.txt'"):
        data.origin("too.txt", Path.read_text)


def test_the_argument_wins_over_the_environment(tmp_path, origin, monkeypatch):
    assert data_folder(None) is None
    monkeypatch.setenv("SIMMEL_DATA", str(tmp_path))
    assert (data_folder(None), data_folder(origin)) == (tmp_path, origin)
    monkeypatch.setenv("SIMMEL_DATA", str(tmp_path / "nowhere"))
    with pytest.raises(SimmelError, match="SIMMEL_DATA: there is no folder"):
        data_folder(None)
