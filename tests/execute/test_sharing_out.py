import shutil
from pathlib import Path

import pytest

import czbench
from czbench.execute import executors, machine
from czbench.execute.allotting import Machine
from czbench.execute.seat import Share
from support import MINILM, PROBE, facebook_files, outcomes, stored, zipped

STUDY = "run", "-d", "demo", "-m", "majority,svm", "-p", "typos:rate=0.1,0.5"


@pytest.mark.parametrize("numbers", [(1, 2, 3), (0, 1, 2)])
def test_shards_share_the_runs_out_and_merge_by_copying(cli, numbers):
    cli(*STUDY, "--out", "whole")
    for number in numbers:
        assert cli(*STUDY, "--shard", f"{number}/3", "--out", number).status == 0
        shutil.copytree(str(number), "results", dirs_exist_ok=True)
    assert sorted(len(stored(str(number))) for number in numbers) == [6, 6, 8]
    assert outcomes() == outcomes("whole")


def test_a_shard_may_be_empty_but_not_out_of_range(cli):
    assert cli(*STUDY, "--shard", "50/99").status == 0
    assert [cli(*STUDY, "--shard", text).status for text in ("4/3", "0/0", "1")] == [2, 2, 2]


def test_all_is_fetched_first_and_then_no_network_is_needed(cli, server, plugin, hub, monkeypatch):
    hub(MINILM)
    file = plugin("""
        class Posts(DownloadedDataset):
            name, homepage = "posts", "its page"
            def parse(self, files):
                return map(Example, files.lines("gold-posts.txt"), files.lines("gold-labels.txt"))
    """)
    server.body = zipped(facebook_files())
    study = "run", "-d", f"posts:url={server.url}", "-m", "frozen", "--folds", "0", "--plugin", file
    assert "--fetch-only first" in cli(*study, "--offline").err
    assert (cli(*study, "--fetch-only").status, Path("results").exists()) == (0, False)
    from czbench_models.encoders import checkpoint

    checkpoint._commit.cache_clear(), checkpoint._download.cache_clear()
    monkeypatch.setattr("socket.socket.connect", lambda *_: pytest.fail("it used the network"))
    assert cli(*study, "--offline", "--jobs", "1").status == 0
    assert server.requests == 1


def test_a_machine_is_shared_by_its_cores_memory_and_gpus():
    assert Machine(16, 64 * 10**9, ["0", "1"]).for_heavy() == [Share(8, "0"), Share(8, "1")]
    assert Machine(16, 64 * 10**9, []).for_heavy() == [Share(16)]
    assert Machine(16, 64 * 10**9, []).for_light(10**6, 8) == [Share(2)] * 8
    assert Machine(16, 8 * 10**9, []).for_light(2 * 10**7, 8) == [Share(8)] * 2
    assert Machine(16, 10**9, []).for_light(10**9, 8) == [Share(16)]


def test_each_gpu_gets_one_heavy_run_at_a_time(plugin, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3,GPU-ab")
    monkeypatch.setattr(executors, "cores", lambda: 2)
    czbench.run(datasets="demo", models="heavy:pause=0.2", seeds=2, plugins=plugin(PROBE))
    runs = sorted(
        (run.details["gpu"], run.details["start"], run.details["end"]) for run in stored()
    )
    assert {gpu for gpu, *_ in runs} == {"3", "GPU-ab"}
    assert all(a[0] != b[0] or a[2] <= b[1] for a, b in zip(runs, runs[1:], strict=False))  # noqa: RUF007


def test_gpus_are_listed_without_torch(monkeypatch, tmp_path):
    Path("nvidia-smi").write_text("#!/bin/sh\necho 'GPU 0: A40 (UUID: GPU-1a)'\n")
    Path("nvidia-smi").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    assert machine.gpus() == ["GPU-1a"]
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "-1")
    assert machine.gpus() == []
