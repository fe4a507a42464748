import getpass
import json
import shlex
import signal
import time
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

import czbench
from czbench.execute.progress import Forecast
from czbench.plan import identity
from support import facebook_files, snapshot, started, stored, write_files

TOY = """
    import time
    from czbench_models.majority import ClassShares

    class Toy(Model):
        name = "toy"
        does: str = "nothing"
        def fit(self, train, dev, context):
            print("chatter")
            context.progress(0.5)
            if self.does == "raise": raise RuntimeError("boom")
            if self.does == "die": os._exit(9)
            if self.does == "sleep": open(f"{os.getpid()}.pid", "w").close(); time.sleep(60)
            shares = {"nan": [np.nan] * 3, "narrow": [1, 0]}.get(self.does, [1, 0, 0])
            return ClassShares(np.array(shares))
"""


def predictions(folder):
    return {(r.identity.specs, r.fold, r.seed): r.test.predicted for r in stored(folder)}


def test_repeating_a_command_trains_and_writes_nothing():
    first = czbench.run(datasets="demo", models="svm")
    before = snapshot()
    again = czbench.run(datasets="demo", models="svm")
    assert (first.trained, again.trained, again.reused) == (5, 0, 5)
    assert (again.rows, snapshot()) == (first.rows, before)


def test_a_wider_command_trains_only_what_is_missing():
    czbench.run(datasets="demo", models="svm", folds=[1])
    outcome = czbench.run(datasets="demo", models="svm", folds=[0, 1], seeds=2)
    assert (outcome.trained, outcome.reused) == (3, 1)


def test_predictions_do_not_depend_on_workers_or_on_earlier_runs():
    steps = ["subsample:fraction=0.5", "label-noise:rate=0.2"]
    request = {"datasets": "demo", "models": ["svm", "maxent"], "perturbations": steps, "seeds": 2}
    czbench.run(**request, out="serial", jobs=1)
    czbench.run(**request, out="parallel", jobs=2, folds=[4, 2, 0, 3, 1])
    assert predictions("serial") == predictions("parallel")
    assert len({tuple(predicted) for predicted in predictions("serial").values()}) == 20


def test_the_stored_command_repeats_the_run(cli):
    czbench.run(datasets="demo", models="svm:c=1", perturbations="label-noise:rate=0.3", seeds=2)
    last = stored()[-1]
    assert cli(*shlex.split(last.command)[1:], "--out", "again").status == 0
    assert stored("again")[-1].test == last.test


@pytest.mark.parametrize("change", ["data", "code", "library", "checkpoint"])
def test_a_change_supersedes_runs_says_why_and_loses_none(cli, plugin, monkeypatch, change):
    source = TOY + "        def revision(self): return os.environ.get('REVISION')\n"
    file, corpus = plugin(source), write_files("corpus", facebook_files())
    words = "run", "-d", "facebook:path=corpus", "-m", "toy", "--folds", "0,1", "--plugin", file
    cli(*words)
    if change == "data":
        write_files(corpus, facebook_files(63))
    elif change == "code":
        plugin(source + "        # edited\n")
    elif change == "library":
        monkeypatch.setattr(identity, "_version", lambda name: "99")
    else:
        monkeypatch.setenv("REVISION", "2")
    reason = {"code": "code of mine.py changed", "library": "to 99", "checkpoint": "checkpoint or"}
    reason = reason.get(change, f"the {change} changed")
    assert reason in cli(*words, "--dry-run").out
    ran = cli(*words)
    assert reason in ran.err
    assert "2 trained, 0 reused" in ran.err
    assert len(stored()) == len(list(Path("results/superseded").rglob("*.json"))) == 2


@pytest.mark.parametrize(
    ("fault", "jobs", "message"),
    [
        ("raise", 1, "RuntimeError: boom"),
        ("raise", 2, "RuntimeError: boom"),
        ("die", 2, "its process died"),
        ("nan", 1, "NaN scores"),
        ("narrow", 1, "shape (48, 2)"),
    ],
)
def test_a_failed_run_is_reported_and_stops_no_other(cli, plugin, fault, jobs, message):
    words = f"run -d demo -m toy:does={fault},nothing --folds 0,1 --json --jobs {jobs}"
    ran = cli(*words.split(), "--plugin", plugin(TOY))
    assert ran.status == 1
    assert [(row["model"], row["runs"]) for row in json.loads(ran.out)] == [("toy:does=nothing", 2)]
    assert ran.err.count(message) == 2
    assert "Traceback" not in ran.err


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_stopping_the_command_leaves_no_worker_and_keeps_finished_runs(plugin, stop):
    words = "run -d demo -m toy:does=nothing,sleep --folds 0,1 --jobs 2".split()
    with started(*words, "--plugin", plugin(TOY)) as process:
        while len(list(Path().glob("*.pid"))) < 2 or len(stored()) < 2:
            assert process.poll() is None
            time.sleep(0.05)
        workers = [psutil.Process(int(path.stem)) for path in Path().glob("*.pid")]
        process.send_signal(stop)
        process.communicate()
    _, alive = psutil.wait_procs(workers, timeout=4)
    assert all(worker.status() == psutil.STATUS_ZOMBIE for worker in alive)
    assert process.returncode == (130 if stop == signal.SIGINT else -stop)
    assert [run.identity.model.spec for run in stored()] == ["toy:does=nothing"] * 2


def test_a_worker_whose_memory_grows_keeps_what_it_has(plugin):
    file = plugin("""
        import time
        KEPT = []
        class Growing(Model):
            name = "growing"
            def fit(self, train, dev, context):
                KEPT.append(np.ones(50_000_000 * (len(KEPT) == 1)))
                time.sleep(1.1 * (len(KEPT) == 2))
                raise InputError(str(len(KEPT)))
    """)
    outcome = czbench.run(datasets="demo", models="growing", plugins=file)
    assert [failure.reason for failure in outcome.failures] == list("12345")


def test_workers_keep_to_the_threads_that_the_user_allows(plugin, monkeypatch):
    file = plugin("""
        class Threads(Model):
            name = "threads"
            multithreaded = True
            def fit(self, train, dev, context):
                raise InputError(os.environ["MKL_NUM_THREADS"])
    """)
    monkeypatch.setenv("OMP_NUM_THREADS", "37")
    monkeypatch.delenv("MKL_NUM_THREADS", raising=False)
    outcome = czbench.run(datasets="demo", models="threads", folds=[0], plugins=file)
    assert outcome.failures[0].reason == "37"


@pytest.mark.parametrize(
    "cheat",
    [
        "replace(split, test=split.test.take(np.arange(5)))",
        "replace(split, train=replace(split.train, ids=np.resize(split.test.ids, 432)))",
    ],
)
def test_a_perturbation_cannot_move_test_documents(plugin, cheat):
    file = plugin(f"""
        class Cheat(Perturbation):
            name = "cheat"
            def apply(self, split, context): return {cheat}
    """)
    outcome = czbench.run(datasets="demo", models="majority", perturbations="cheat", plugins=file)
    assert (len(outcome.failures), outcome.rows) == (5, [])


def test_shared_work_is_charged_to_every_run_that_uses_it():
    first, second = czbench.run(datasets="demo", models=["svm", "maxent"], jobs=1).rows
    assert second.shared_seconds == pytest.approx(first.shared_seconds)
    assert second.shared_seconds > 0


def test_results_hold_no_text_path_or_user_name(tmp_path, plugin):
    corpus = write_files(tmp_path / "corpus", facebook_files())
    czbench.run(
        datasets=f"facebook:path={corpus}",
        models=["svm", "toy"],
        out=tmp_path / "results",
        plugins=plugin(TOY),
    )
    everything = b"".join(bytes(path) + content for path, (content, _) in snapshot().items())
    for secret in (str(tmp_path.parent), tmp_path.name, f"/{getpass.getuser()}", "skvěl", "práce"):
        assert secret.encode() not in everything


def jobs_of(model, trainings):
    identity = SimpleNamespace(specs=("data", model))
    runs = (SimpleNamespace(training=(model, one)) for one in trainings)
    return [SimpleNamespace(identity=identity, run=run) for run in runs]


def test_runs_that_share_a_training_are_not_forecast_as_trainings():
    forecast = Forecast(jobs := jobs_of("slow", "aaabbb"))
    forecast.update(jobs[0], 0, now=0)
    forecast.finish(jobs[0], now=60)
    assert forecast.text(now=60) == "at least 60 s left"


def test_time_left_follows_each_models_own_pace():
    quick, slow = jobs_of("quick", "abc"), jobs_of("slow", "abc")
    forecast = Forecast(quick + slow)
    forecast.update(quick[0], 0, now=0)
    forecast.finish(quick[0], now=1)
    assert forecast.text(now=1) == "at least 2 s left"
    forecast.update(slow[0], 0, now=1)
    forecast.update(slow[0], 0.25, now=95)
    forecast.update(slow[0], 0.5, now=100)
    assert forecast.text(now=100) == "about 52 s left"


def test_a_heavy_run_that_is_killed_stops_no_other_by_default(plugin):
    file = plugin(TOY + "        multithreaded = True\n")
    outcome = czbench.run(datasets="demo", models="toy:does=die,nothing", folds=[0], plugins=file)
    assert (len(outcome.failures), outcome.trained) == (1, 1)


def test_undoing_a_change_brings_its_runs_back(monkeypatch):
    first = czbench.run(datasets="demo", models="svm")
    with monkeypatch.context() as patch:
        patch.setattr(identity, "_version", lambda name: "99")
        czbench.run(datasets="demo", models="svm")
    assert czbench.run(datasets="demo", models="svm").trained == 0
    assert czbench.load_results() == first.rows


def test_a_truncated_copy_leaves_the_published_corpus_runs_alone(facebook, monkeypatch):
    czbench.run(datasets="facebook", models="majority", folds=[0])
    monkeypatch.setenv("CZBENCH_DATA", str(write_files("data/facebook", facebook_files()).parent))
    czbench.run(datasets="facebook", models="majority", folds=[0])
    assert {row.status for row in czbench.load_results()} == {"published", "modified"}


def test_tokens_and_noted_paths_stay_out_of_results(plugin, tmp_path):
    file = plugin("""
        class Remote(Perturbation):
            name = "remote"
            token: str = ""
            def apply(self, split, context):
                context.note(where=__file__, size=np.int64(3))
                return split
    """)
    czbench.run(datasets="demo", models="svm", perturbations="remote:token=hf_xyz", plugins=file)
    everything = b"".join(bytes(path) + content for path, (content, _) in snapshot().items())
    assert b"hf_xyz" not in everything
    assert bytes(tmp_path) not in everything
    assert stored()[0].perturbation_details[0]["size"] == 3
