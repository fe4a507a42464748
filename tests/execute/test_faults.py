"""Whatever happens, no finished run is lost or doubled, and repeating the command finishes it."""

import errno
import io
import itertools
import json
import os
import random
import resource
import signal
import tarfile
import time
from pathlib import Path

import pytest

import czbench
from czbench import InputError
from support import (
    PROBE,
    alive,
    facebook_files,
    outcomes,
    snapshot,
    started,
    stored,
    wait_for,
    zipped,
)


@pytest.fixture
def study(plugin):
    return ["run", "-d", "demo", "-m", "probe", "--plugin", plugin(PROBE)]


def files(folder="results"):
    return set(Path(folder).rglob("fold*.json"))


def test_signals_at_50_random_moments(study, cli):
    study = [*study, "-m", "probe:pause=0.05", "--seeds", "40", "--jobs", "2"]
    assert cli(*study, "--out", "calm").status == 0
    wanted, draw, kept, stopped = outcomes("calm"), random.Random(0), {}, 0
    for sign in itertools.cycle([signal.SIGINT, signal.SIGTERM, signal.SIGKILL]):
        process, before = started(*study), files()
        if draw.random() < 0.6:  # while runs are stored; otherwise while it starts
            wait_for(lambda: files() != before or process.poll() is not None)  # noqa: B023
            time.sleep(draw.uniform(0, 0.05))
        else:
            time.sleep(draw.uniform(0, 1))
        if process.poll() is None:
            # A terminal signals the whole group, and `kill` the command alone.
            (os.killpg if sign == signal.SIGINT else os.kill)(process.pid, sign)
        process.communicate(timeout=30)
        wait_for(lambda: not alive(process.pid), 10)  # noqa: B023
        now = {path: content for path, content in snapshot().items() if path in files()}
        assert kept.items() <= now.items()
        assert outcomes().items() <= wanted.items()
        kept, stopped = now, stopped + (process.returncode != 0)
        if stopped == 50:
            break
        if process.returncode == 0:
            Path("results").rename(f"done-{time.time()}")
            kept = {}
    assert cli(*study).status == 0
    assert outcomes() == wanted
    assert cli("verify").status == 0


@pytest.mark.parametrize("writes", [0, 1, 2, 5])
def test_a_disk_that_fills_up(study, cli, monkeypatch, writes):
    cli(*study, "--out", "calm")
    left, write = itertools.count(writes, -1), Path.write_bytes

    def filling(path, content):
        if next(left) > 0:
            return write(path, content)
        write(path, content[: len(content) // 2])
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", filling)
        ran = cli(*study, "--jobs", "1")
    assert (ran.status, "No space left" in ran.err) == (2, True)
    assert not list(Path("results").rglob("*.part"))
    assert f"{max(0, writes - 1) // 2} reused" in cli(*study).err
    assert outcomes() == outcomes("calm")


def test_a_real_write_that_fails_halfway(study, cli):
    process = started(*study, "--jobs", "2", restore_signals=False)
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (3000, 3000))
    assert "Results cannot be written" in process.communicate()[1]
    wait_for(lambda: not alive(process.pid))
    assert (files(), cli(*study).status, cli("verify").status) == (set(), 0, 0)


def test_a_run_that_kills_its_process_stops_no_other(study, cli):
    study += ["--seeds", "3"]
    cli(*study, "--out", "calm")
    Path("die").touch()
    ran = cli(*study)
    assert (ran.status, "its process died" in ran.err) == (1, True)
    assert 0 < len(files()) == 15 - ran.err.count("its process died")
    Path("die").unlink()
    assert cli(*study).status == 0
    assert outcomes() == outcomes("calm")


def test_a_run_that_runs_out_of_memory_stops_no_other(plugin, cli):
    file = plugin("""
        class Greedy(Model):
            name = "greedy"
            def fit(self, train, dev, context):
                import resource
                resource.setrlimit(resource.RLIMIT_AS, (8 << 30, 8 << 30))
                return np.ones(4 << 30)
    """)
    ran = cli("run", "-d", "demo", "-m", "greedy", "-m", "majority", "--plugin", file)
    assert (ran.status, ran.err.count("MemoryError"), len(stored())) == (1, 5, 5)


def test_two_commands_write_to_one_folder(study, cli):
    study += ["--seeds", "12", "-m", "probe:pause=0.01"]
    cli(*study, "--out", "calm")
    for process in [started(*study, "--jobs", jobs) for jobs in (1, 2)]:
        assert "Warning" not in process.communicate()[1]
        assert process.returncode == 0
    assert outcomes() == outcomes("calm")
    assert "0 trained" in cli(*study).err


@pytest.mark.parametrize("pattern", ["runs/**/fold2*.json", "gold/*.json", "runs/**/fold2*.npy"])
@pytest.mark.parametrize(
    "damage",
    [lambda data: data[:-20], lambda data: bytes(len(data)), lambda data: data[:-20] + bytes(20)],
)
def test_a_corrupt_result_file_is_made_again(study, cli, pattern, damage):
    cli(*study, "--jobs", "1")
    wanted, file = outcomes(), next(Path("results").glob(pattern))
    file.write_bytes(damage(content := file.read_bytes()))
    assert cli(*study, "--jobs", "1").status == 0
    assert outcomes() == wanted
    # A run's own file has its times in it.
    assert file.read_bytes() == content or file.match("fold*.json")
    assert cli("verify").status == 0


def test_a_cut_off_or_corrupted_download_is_fetched_again(server, plugin, cli):
    file = plugin("""
        class Posts(DownloadedDataset):
            name, homepage = "posts", "its page"
            def parse(self, files):
                return map(Example, files.lines("gold-posts.txt"), files.lines("gold-labels.txt"))
    """)
    server.body, server.cut = zipped(facebook_files()), 200
    study = (
        "run",
        "-d",
        f"posts:url={server.url}",
        "-m",
        "majority",
        "--plugin",
        file,
        "--jobs",
        "1",
    )
    assert cli(*study).status == 2
    server.cut = None
    assert cli(*study).status == 0
    archive = next(Path("cache/posts").glob("*.zip"))
    archive.write_bytes(archive.read_bytes()[:-30])
    changed = archive.read_bytes()
    assert "is not as it was downloaded" in cli(*study, "--offline").err
    assert "0 trained, 10 reused" in cli(*study).err
    assert server.requests == 3
    assert next(archive.parent.glob(".*.changed-*")).read_bytes() == changed


def test_a_corrupt_cache_entry_changes_nothing(cli):
    study = "run", "-d", "demo", "-m", "svm:lemmas=simplemma", "--folds", "0"
    cli(*study, "--out", "calm")
    entries = list(Path("cache").rglob("*.npz"))
    assert entries
    for file in entries:
        content = bytearray(file.read_bytes())
        content[len(content) // 2] ^= 1
        file.write_bytes(content)
    assert cli(*study).status == 0
    assert outcomes() == outcomes("calm")


def test_an_archive_writes_nothing_anywhere(tmp_path):
    (tmp_path / "in").mkdir()
    with tarfile.open("in/a.tar", "w") as archive:
        link = tarfile.TarInfo("train.csv")
        link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path / "secret.csv")
        archive.addfile(link)
        for name in "../gold-posts.txt", f"{tmp_path}/gold-labels.txt":
            member = tarfile.TarInfo(name)
            member.size = len(content := facebook_files()[Path(name).name].encode())
            archive.addfile(member, io.BytesIO(content))
    Path("in/a.zip").write_bytes(zipped(facebook_files(), "../../"))
    Path("secret.csv").write_text("text,label\na,b\nc,d")
    before = snapshot(tmp_path)
    for name in "in/a.tar", "in/a.zip":
        assert len(czbench.load_corpus(f"facebook:path={name}").documents) == 60
    with pytest.raises(InputError):
        czbench.load_corpus("in/a.tar")
    assert snapshot(tmp_path) == before


def test_nothing_in_a_result_or_a_cache_is_executed(cli):
    import pickle

    class Trap:
        def __reduce__(self):
            return Path.touch, (Path("sprung").absolute(),)

    study = "run", "-d", "demo", "-m", "svm:lemmas=simplemma", "--folds", "0"
    cli(*study)
    for file in [*Path().rglob("*.npy"), *Path().rglob("*.npz")]:
        file.write_bytes(pickle.dumps(Trap()))
    Path("trap.py").write_text("open('sprung', 'w')")
    record = json.loads((file := next(iter(files()))).read_text())
    file.write_text(json.dumps(record | {"command": "touch sprung; czbench run --plugin trap.py"}))
    for words in ["report"], ["verify"], ["errors"], study, [*study, "--out", "other"]:
        assert cli(*words).status == 0
    assert not Path("sprung").exists()
