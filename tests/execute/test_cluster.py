"""A real scheduler and real workers, as processes on loopback and with Dask's own defaults."""

import json
import os
import signal
import subprocess
import sys
import time
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

import psutil
import pytest

import czbench
from czbench.execute.cluster import dispatch
from support import (
    PROBE,
    alive,
    facebook_files,
    held,
    outcomes,
    started,
    stored,
    wait_for,
    write_files,
)


class Cluster:
    def __init__(self):
        self.processes = []
        loopback = "--host 127.0.0.1 --no-dashboard --dashboard-address 127.0.0.1:0"
        self._start(f"scheduler {loopback} --port 0 --scheduler-file scheduler.json")
        wait_for(lambda: Path("scheduler.json").exists() and Path("scheduler.json").stat().st_size)
        self.address, self._loopback = (
            json.loads(Path("scheduler.json").read_text())["address"],
            loopback,
        )

    def _start(self, words, **variables):
        self.processes.append(
            subprocess.Popen(
                [sys.executable, "-m", "dask", *words.split()],
                env={k: v for k, v in os.environ.items() if k != "OMP_NUM_THREADS"} | variables,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        )

    def add(self, *workers):
        """Each is a number of threads and its environment."""
        from distributed import Client

        for threads, variables in workers:
            self._start(f"worker {self.address} {self._loopback} --nthreads {threads}", **variables)
        with Client(self.address, set_as_default=False) as client:
            client.wait_for_workers(len(self.processes) - 1, timeout=60)

    def close(self):
        for process in self.processes:
            for one in alive(process.pid):
                one.kill()
            process.wait()


@pytest.fixture
def cluster():
    yield (running := Cluster())
    running.close()


def test_results_equal_the_local_ones(cluster, cli):
    cluster.add((1, {}), (1, {}))
    study = ["run", "-d", "demo", "-d", "demo-news", "-m", "svm", "-p", "label-noise:rate=0.0,0.2"]
    study += ["-m", "mlp:hidden=[8]:epochs=2", "--folds", "0,1"]
    local = started(*study, "--out", "local", env=os.environ | {"OMP_NUM_THREADS": "1"})
    ran = cli(*study, "--cluster", cluster.address)
    assert (ran.status, local.wait()) == (0, 0), ran.err
    assert outcomes() == outcomes("local")
    assert len(outcomes()) == 16
    assert cli("verify").status == 0


def test_a_worker_that_is_killed_midway_loses_nothing(cluster, cli, plugin):
    cluster.add((1, {}), (1, {}))
    study = "run", "-d", "demo", "-m", "probe", "--seeds", "3", "--plugin", plugin(PROBE)
    cli(*study, "--out", "local")
    Path("hold").touch()
    process = started(*study, "--cluster", cluster.address)
    (worker, child), _ = wait_for(lambda: len(held()) == 2 and held())
    assert len(seat_processes(cluster)) == 2
    os.kill(worker, signal.SIGKILL)
    wait_for(lambda: child not in [one.pid for p in cluster.processes for one in alive(p.pid)])
    Path("hold").unlink()
    assert "is gone" in process.communicate(timeout=90)[1]
    assert (process.returncode, outcomes()) == (0, outcomes("local"))
    assert not seat_processes(cluster)


def seat_processes(cluster):
    every = [one for process in cluster.processes for one in alive(process.pid)]
    return [one for one in every if "LokyProcess" in str(one.cmdline())]


def short_lease():
    Path("sitecustomize.py").write_text("import czbench.execute.cluster.remote as r; r._LEASE = 3")
    return {"PYTHONPATH": f"{Path.cwd()}:{os.environ.get('PYTHONPATH', '')}"}


def test_a_worker_that_hangs_for_a_while_costs_no_run(cluster, cli, plugin):
    cluster.add((1, short_lease()), (1, short_lease()))
    study = "run", "-d", "demo", "-m", "probe", "--plugin", plugin(PROBE)
    cli(*study, "--out", "local")
    Path("hold").touch()
    process = started(*study, "--cluster", cluster.address)
    (frozen, _), (_, other) = wait_for(lambda: len(held()) == 2 and held())
    os.kill(frozen, signal.SIGSTOP)
    time.sleep(5)
    assert other in [one.pid for one in seat_processes(cluster)]
    os.kill(frozen, signal.SIGCONT)
    process.send_signal(signal.SIGSTOP)
    wait_for(lambda: not psutil.pid_exists(other))
    process.send_signal(signal.SIGCONT)
    Path("hold").unlink()
    errors = process.communicate(timeout=90)[1]
    assert (process.returncode, outcomes()) == (0, outcomes("local")), errors


def test_a_gpu_that_joins_late_strands_no_run(cluster, plugin):
    cluster.add((1, {"CUDA_VISIBLE_DEVICES": ""}))
    Path("hold").touch()
    study = "run -d demo -m heavy -p typos:rate=0.1,0.2 --folds 0,1".split()
    process = started(*study, "--plugin", plugin(PROBE), "--cluster", cluster.address)
    wait_for(held)
    cluster.add((1, {"CUDA_VISIBLE_DEVICES": "0"}))
    wait_for(lambda: len(held()) == 2)
    Path("hold").unlink()
    process.communicate(timeout=60)
    assert sorted(run.details["gpu"] for run in stored()) == ["", "", "0", "0"]


def test_a_caller_that_is_killed_leaves_no_run_behind(cluster, plugin):
    cluster.add((1, short_lease()))
    Path("hold").touch()
    process = started(
        "run", "-d", "demo", "-m", "probe", "--plugin", plugin(PROBE), "--cluster", cluster.address
    )
    ((_, child),) = wait_for(held)
    process.kill()
    wait_for(lambda: child not in [one.pid for one in alive(cluster.processes[1].pid)], 20)


def test_one_heavy_run_a_gpu_with_its_share_of_the_cores(cluster, plugin):
    """Two workers see the same two GPUs, and one has none."""
    cluster.add(*[(4, {"CUDA_VISIBLE_DEVICES": "0,1"})] * 2, (1, {"CUDA_VISIBLE_DEVICES": ""}))
    request = {"models": "heavy:pause=0.3", "seeds": 2, "plugins": plugin(PROBE)}
    czbench.run(datasets="demo", cluster=cluster.address, **request)
    runs = sorted(
        tuple(map(run.details.get, ("gpu", "start", "end", "threads"))) for run in stored()
    )
    assert {(run[0], run[3]) for run in runs} == {("0", "2"), ("1", "2")}
    assert all(a[0] != b[0] or a[2] <= b[1] for a, b in pairwise(runs))


def test_runs_on_the_same_texts_go_to_the_same_worker(cluster, plugin):
    cluster.add((1, {}), (1, {}))
    steps, file = "lowercase:on=train,both", plugin(PROBE)
    request = {"models": "probe:pause=0.3", "perturbations": steps, "seeds": 2, "plugins": file}
    czbench.run(datasets="demo", cluster=cluster.address, **request)
    seen = defaultdict(list)
    for run in sorted(stored(), key=lambda run: run.details["start"]):
        seen[run.details["parent"]].append(run.identity.specs)
    assert len(seen) == 2
    # Only a worker that has run out takes up the other's.
    assert sum(a != b for own in seen.values() for a, b in pairwise(own)) <= 1


def test_what_a_worker_lacks_is_reported_at_once(cluster, cli, monkeypatch, tmp_path):
    cluster.add((1, {"CUDA_VISIBLE_DEVICES": ""}))
    monkeypatch.setenv(
        "CZBENCH_DATA", str(write_files(tmp_path / "data/facebook", facebook_files()).parent)
    )
    czbench.new_plugin("model", "lonely")
    files = {
        "x-1.dist-info/METADATA": "Name: x\nVersion: 1",
        "x-1.dist-info/entry_points.txt": "[czbench]\nx = czbench_lonely",
    }
    monkeypatch.syspath_prepend(write_files("czbench-lonely", files).absolute())
    for dataset, model, message in [
        ("facebook", "svm", "--fetch-only first"),
        (
            "demo",
            "lonely",
            "lacks a plugin or a library (ModuleNotFoundError: No module named 'czbench_lonely')",
        ),
        ("demo", "mlp:device=cuda", "finds no such GPU"),
    ]:
        ran = cli("run", "-d", dataset, "-m", model, "--cluster", cluster.address)
        assert (ran.status, "No worker can run" in ran.err) == (2, True), ran.err
        assert message in ran.err


def test_no_worker_or_no_scheduler_is_not_waited_for(cluster, cli, monkeypatch):
    monkeypatch.setattr(dispatch, "_PATIENCE", 1)
    monkeypatch.setattr("czbench.execute.cluster.connection._CONNECTING", 1)
    study = "run", "-d", "demo", "-m", "svm", "--cluster", cluster.address
    assert "has had no worker" in cli(*study).err
    cluster.close()
    assert "No Dask scheduler answers" in cli(*study).err
