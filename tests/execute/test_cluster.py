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
from support import PROBE, alive, facebook_files, outcomes, started, stored, wait_for, write_files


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


def held():
    return [tuple(map(int, file.name.split("-")[1:])) for file in Path().glob("holding-*")]


def test_a_worker_that_is_killed_midway_loses_nothing(cluster, cli, plugin):
    cluster.add((1, {}), (1, {}))
    study = "run", "-d", "demo", "-m", "probe", "--seeds", "3", "--plugin", plugin(PROBE)
    cli(*study, "--out", "local")
    Path("hold").touch()
    process = started(*study, "--cluster", cluster.address)
    (worker, child), _ = wait_for(lambda: len(held()) == 2 and held())
    os.kill(worker, signal.SIGKILL)
    wait_for(lambda: child not in [one.pid for p in cluster.processes for one in alive(p.pid)])
    Path("hold").unlink()
    assert "is gone" in process.communicate(timeout=90)[1]
    assert (process.returncode, outcomes()) == (0, outcomes("local"))
    seats = {run.details["parent"] for run in stored()}
    assert all(
        "LokyProcess" not in str(c.cmdline()) for s in seats for c in psutil.Process(s).children()
    )


def test_a_caller_that_is_killed_leaves_no_run_behind(cluster, plugin):
    Path("sitecustomize.py").write_text("import czbench.execute.cluster.remote as r; r._LEASE = 3")
    cluster.add((1, {"PYTHONPATH": f"{Path.cwd()}:{os.environ.get('PYTHONPATH', '')}"}))
    Path("hold").touch()
    process = started(
        "run", "-d", "demo", "-m", "probe", "--plugin", plugin(PROBE), "--cluster", cluster.address
    )
    ((_, child),) = wait_for(held)
    process.kill()
    wait_for(lambda: child not in [one.pid for one in alive(cluster.processes[1].pid)], 20)


def test_one_heavy_run_a_gpu_with_its_share_of_the_cores(cluster, plugin):
    cluster.add((4, {"CUDA_VISIBLE_DEVICES": "0,1"}), (1, {"CUDA_VISIBLE_DEVICES": ""}))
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


CONFIG = """
system = "{}"
cores = 8
memory_gb = 32
gpus = 1
queue = "gpu"
account = "X-1"
prologue = ["module add python"]
"""
DIRECTIVES = {
    "pbs": [
        "#PBS -l select=1:ncpus=8:mem=32gb:ngpus=1",
        "#PBS -l walltime=24:00:00",
        "#PBS -q gpu",
        "#PBS -A X-1",
    ],
    "slurm": [
        "#SBATCH --cpus-per-task=8",
        "#SBATCH --mem=32G",
        "#SBATCH --gres=gpu:1",
        "#SBATCH -t 24:00:00",
        "#SBATCH -p gpu",
        "#SBATCH -A X-1",
    ],
}


@pytest.mark.parametrize("system", DIRECTIVES)
def test_the_job_script(system, cli, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "hf_secret")
    monkeypatch.setenv("CZBENCH_DATA", "/data/a b")
    Path("cluster.toml").write_text(CONFIG.format(system))
    script = czbench.job_script("cluster.toml")
    lines = script.splitlines()
    assert {*DIRECTIVES[system], "module add python", "export CZBENCH_DATA='/data/a b'"} <= {*lines}
    assert "--nthreads 8" in lines[-1]
    assert "hf_secret" not in script
    subprocess.run(["bash", "-n"], input=script, text=True, check=True)
    assert script in cli("run", "demo", "--cluster", "cluster.toml", "--dry-run").err


@pytest.mark.parametrize(
    ("config", "message"),
    [('system = "slurm"\ngpu = 1', "Did you mean 'gpus'"), ("jobs = 2", "system: Field required")],
)
def test_a_bad_config_is_named(config, message, cli):
    Path("cluster.toml").write_text(config)
    assert message in cli("run", "demo", "--cluster", "cluster.toml").err


@pytest.mark.parametrize(
    ("system", "submit", "cancel"), [("slurm", "sbatch", "scancel"), ("pbs", "qsub", "qdel")]
)
def test_a_queue_that_runs_its_scripts_here_and_ends_a_job_early(
    system, submit, cancel, cli, plugin, tmp_path
):
    programs = {
        submit: '#!/bin/bash\ncp "$1" job-$$.sh\n'
        "setsid bash job-$$.sh >job-$$.log 2>&1 &\necho $! | tee -a jobs",
        cancel: "#!/bin/bash\nkill -9 -- -$1",
    }
    for file in write_files(tmp_path / "bin", programs).iterdir():
        file.chmod(0o755)
    Path("cluster.toml").write_text(
        f'system = "{system}"\ncores = 1\nhost = "127.0.0.1"\ninterface = "lo"'
    )
    study = "run", "-d", "demo", "-m", "probe", "--plugin", plugin(PROBE)
    cli(*study, "--out", "local")
    Path("hold").touch()
    variables = os.environ | {"PATH": f"{tmp_path}/bin:{os.environ['PATH']}"}
    process = started(*study, "--cluster", "cluster.toml", env=variables)
    try:
        wait_for(held)
        os.killpg(int(Path("jobs").read_text()), signal.SIGKILL)
        time.sleep(0.2)
        Path("hold").unlink()
        errors = process.communicate(timeout=90)[1]
        assert (process.returncode, outcomes()) == (0, outcomes("local")), errors
        jobs = list(map(int, Path("jobs").read_text().split()))
        assert len(jobs) == 2
        assert "tls://127.0.0.1" in next(Path().glob("job-*.sh")).read_text()
        wait_for(lambda: not any(map(alive, jobs)), 10)
    finally:
        for session in process.pid, *map(int, Path("jobs").read_text().split()):
            for one in alive(session):
                one.kill()
