"""What format 1 stored opens whole in every release."""

import json
import shutil
from pathlib import Path

import pytest

import czbench
from czbench.store.folder import ResultFolder
from support import ROOT, stored

FIXTURES = ROOT / "tests" / "fixtures" / "format-1"
EXPECTED = json.loads((FIXTURES / "expected.json").read_text("utf-8"))


@pytest.fixture(autouse=True)
def copied(isolated):
    shutil.copytree(FIXTURES, ".", dirs_exist_ok=True)


def test_the_results_open_and_verify():
    rows = czbench.load_results()
    assert [{key: getattr(row, key) for key in EXPECTED["rows"][0]} for row in rows] == [
        row | {"score": pytest.approx(row["score"])} for row in EXPECTED["rows"]
    ]
    assert czbench.verify().problems == []
    assert "sentences.conll" in czbench.report(format="html")


def test_no_field_of_a_run_is_lost():
    folder = ResultFolder("results")
    for path, run in folder.scan():
        assert json.loads(path.read_bytes()).items() <= run.model_dump(mode="json").items()
        assert folder.scores(run) is not None
        assert folder.is_whole(run)


def test_the_study_plans_the_same_runs():
    planned = czbench.plan_runs("study.toml")
    assert {((r.dataset, r.model, *r.perturbations), r.fold, r.seed) for r in planned} == {
        (run.identity.specs, run.fold, run.seed) for run in stored()
    }


@pytest.mark.parametrize("name", EXPECTED["predictions"])
def test_a_saved_model_gives_the_same_answers(name):
    found = czbench.load_model(Path("models", name)).predict(EXPECTED["texts"])
    for one, wanted in zip(found, EXPECTED["predictions"][name], strict=True):
        assert json.loads(json.dumps(one.label)) == wanted["label"]
        assert one.scores == {
            key: pytest.approx(v, abs=1e-4) for key, v in wanted["scores"].items()
        }
