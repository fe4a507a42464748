import io
import tarfile
import unicodedata
from pathlib import Path

import pytest

import czbench
from czbench import InputError
from support import facebook_files, write_files, zipped


def fingerprint(path):
    return czbench.load_corpus(f"facebook:path={path}").fingerprint


def tarred(files):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w:gz") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(text.encode())
            archive.addfile(member, io.BytesIO(text.encode()))
    return buffer.getvalue()


@pytest.fixture
def published(facebook, monkeypatch):
    """The real corpus as an archive, with no copy on disk that czbench would find."""
    monkeypatch.delenv("CZBENCH_DATA")
    return zipped({path.name: path.read_bytes() for path in facebook.iterdir()})


def test_folders_and_archives_read_alike():
    files = facebook_files()
    write_files("deep/facebook", files)
    Path("held").mkdir()
    Path("held/a.zip").write_bytes(zipped(files))
    Path("a.tgz").write_bytes(tarred(files))
    assert len(set(map(fingerprint, ["deep", "deep/facebook", "held", "held/a.zip", "a.tgz"]))) == 1


@pytest.mark.parametrize(
    ("encoding", "change"),
    [
        ("utf-8-sig", str),
        ("utf-16", str),
        ("cp1250", str),
        ("utf-8", lambda text: unicodedata.normalize("NFD", text)),
        ("utf-8", lambda text: text.replace("\r\n", "\n").strip()),
        ("utf-8", lambda text: text.replace("\r\n", "\r")),
        ("utf-8", lambda text: text.replace("\r\n", " \r\n") + "\r\n\r\n"),
    ],
)
def test_a_resaved_copy_is_the_same_corpus(encoding, change):
    files = facebook_files()
    write_files("resaved", {name: change(text) for name, text in files.items()}, encoding)
    assert fingerprint("resaved") == fingerprint(write_files("clean", files))


@pytest.mark.parametrize("pack", [lambda files: zipped(files, top=""), tarred])
def test_an_archive_writes_nothing_anywhere(tmp_path, pack):
    escapes = {"../escaped.txt": "x", str(tmp_path / "absolute.txt"): "x"}
    Path("in").mkdir()
    Path("in/corpus").write_bytes(pack(facebook_files() | escapes))
    assert len(czbench.load_corpus("facebook:path=in/corpus").documents) == 60
    assert [path.name for path in tmp_path.rglob("*")] == ["in", "corpus"]


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_a_cut_archive_is_named(pack):
    Path("cut.zip").write_bytes(pack(facebook_files())[:-150])
    with pytest.raises(InputError, match=r"'cut.zip' is not .* cut short"):
        fingerprint("cut.zip")


def test_two_corpora_in_one_folder_are_not_guessed_between():
    write_files("both/a", facebook_files())
    write_files("both/b", facebook_files())
    with pytest.raises(InputError, match="more than one gold-posts"):
        fingerprint("both")


def test_the_path_comes_first_then_the_data_folder_then_the_cache(monkeypatch):
    def size(spec):
        return len(czbench.load_corpus(spec).documents)

    monkeypatch.setenv("CZBENCH_DATA", "data")
    write_files("cache/facebook", facebook_files(30))
    assert size("facebook") == 30
    write_files("data/facebook", facebook_files(40))
    assert size("facebook") == 40
    assert size(f"facebook:path={write_files('own', facebook_files(50))}") == 50


def test_a_download_is_checked_and_happens_once(cli, server, published):
    server.body = published
    ran = cli("data", "fetch", f"facebook:url={server.url}")
    assert (ran.status, Path(ran.out.strip())) == (0, Path("cache/facebook").resolve())
    assert czbench.load_corpus("facebook").status == "published"
    assert server.requests == 1


@pytest.mark.parametrize("fault", ["missing", "cut", "page", "sample", "edit"])
def test_a_bad_download_leaves_nothing_and_says_what_to_do(cli, server, published, facebook, fault):
    edited = {path.name: path.read_bytes().replace(b"ha", b"he", 1) for path in facebook.iterdir()}
    bodies = {"page": b"<html>", "sample": zipped(facebook_files()), "edit": zipped(edited)}
    server.body = bodies.get(fault, published)
    server.status, server.cut = 404 if fault == "missing" else 200, 999 if fault == "cut" else None
    ran = cli("run", "-d", f"facebook:url={server.url}", "-m", "svm")
    assert ran.status == 2
    assert "by hand from https://hdl.handle.net/" in ran.err
    assert str(Path("cache/facebook").resolve()) in ran.err
    assert not list(Path("cache").iterdir())


def test_a_failed_download_does_not_print_a_token(cli, server):
    server.status = 403
    ran = cli("data", "fetch", f"facebook:url={server.url}?token=secret")
    assert ran.status == 2
    assert "secret" not in ran.err
