"""PBS and Slurm, with stand-ins for their commands."""

import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

import czbench
from czbench.execute.cluster import queueing
from support import PROBE, alive, held, outcomes, started, wait_for, write_files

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


COMMANDS = {"slurm": ("sbatch", "scancel", "squeue"), "pbs": ("qsub", "qdel", "qstat")}
RUN_HERE = 'cp "$1" job-$$.sh\nsetsid bash job-$$.sh >job-$$.log 2>&1 &\necho $! | tee -a jobs'
STUDY = "run", "-d", "demo", "-m", "majority", "--cluster", "cluster.toml"


def jobs():
    return list(map(int, Path("jobs").read_text().split())) if Path("jobs").exists() else []


@pytest.fixture
def queue(tmp_path, monkeypatch):
    def install(
        system, submit=RUN_HERE, cancel="kill -9 -- -$1 || true", status="echo waiting", more=""
    ):
        scripts = (f"#!/bin/bash\n{text}" for text in (submit, cancel, status))
        for file in write_files("bin", dict(zip(COMMANDS[system], scripts, strict=True))).iterdir():
            file.chmod(0o755)
        Path("cluster.toml").write_text(
            f'system = "{system}"\ncores = 1\nhost = "127.0.0.1"\ninterface = "lo"\n{more}'
        )

    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    yield install
    for one in (one for session in jobs() for one in alive(session)):
        one.kill()


@pytest.mark.parametrize("system", COMMANDS)
def test_a_job_that_ends_early_is_replaced(system, queue, cli, plugin):
    queue(system)
    study = "run", "-d", "demo", "-m", "probe", "--plugin", plugin(PROBE)
    cli(*study, "--out", "local")
    Path("hold").touch()
    process = started(*study, "--cluster", "cluster.toml")
    wait_for(held)
    os.killpg(*jobs(), signal.SIGKILL)
    time.sleep(0.2)
    Path("hold").unlink()
    errors = process.communicate(timeout=90)[1]
    assert (process.returncode, outcomes()) == (0, outcomes("local")), errors
    assert len(jobs()) == 2
    assert "tls://127.0.0.1" in next(Path().glob("job-*.sh")).read_text()
    wait_for(lambda: not any(map(alive, jobs())), 10)


def test_a_refused_submission_is_reported(queue, cli):
    queue("slurm", submit="echo x >> tries; echo Invalid account >&2; exit 1", more="jobs = 3")
    ran = cli(*STUDY)
    assert (ran.status, Path("tries").read_text()) == (2, "x\n")
    assert "The queue refused a job: Invalid account." in ran.err


@pytest.mark.parametrize(
    ("system", "status"), [("slurm", "true"), ("pbs", "echo Job has finished >&2; exit 35")]
)
def test_a_job_that_never_joins_is_reported(system, status, queue, cli, monkeypatch):
    monkeypatch.setattr(queueing, "_SECONDS_BETWEEN_QUESTIONS", 0)
    queue(system, submit="echo 77", cancel="true", status=status, more="jobs = 2")
    ran = cli(*STUDY)
    assert (ran.status, ran.err.count("ended before its worker joined")) == (2, 2)


def test_a_worker_that_dies_of_its_check_is_not_replaced_for_ever(queue, cli, plugin):
    queue("slurm")
    file = plugin("""
        class Fatal(Model):
            name = "fatal"
            def fit(self, train, dev, context):
                pass
            def prepare(self):
                os.killpg(0, 9)
    """)
    ran = cli(*STUDY[:4], "fatal", *STUDY[5:], "--plugin", file)
    assert (ran.status, "died while it was checked" in ran.err, len(jobs())) == (2, True, 1)


def test_a_later_refusal_is_tried_again(queue, cli, monkeypatch):
    monkeypatch.setattr(queueing, "_SECONDS_BETWEEN_QUESTIONS", 0)
    submit = "echo x >> tries; n=$(wc -l < tries); echo $n; [ $n != 2 ]"
    queue("slurm", submit=submit, cancel="true", status="true", more="jobs = 2")
    ran = cli(*STUDY)
    assert ("is asked again later" in ran.err, "Job 3 is in the queue" in ran.err) == (True, True)


def test_a_job_with_no_gpu_is_reported_and_cancelled(queue, cli):
    queue("slurm", more="gpus = 1")
    ran = cli(*STUDY[:4], "mlp", *STUDY[5:])
    assert (ran.status, "it has 0 of 1 GPUs" in ran.err, len(jobs())) == (2, True, 1)
    wait_for(lambda: not any(map(alive, jobs())), 10)


def test_a_lost_terminal_leaves_no_job_and_no_key(queue):
    queue("slurm", submit="echo 77", cancel="echo $1 > cancelled")
    process = started(*STUDY)
    next(line for line in process.stderr if "is in the queue" in line)
    process.send_signal(signal.SIGHUP)
    process.communicate(timeout=30)
    assert (Path("cancelled").read_text(), list(Path("cache").glob(".keys*"))) == ("77\n", [])
