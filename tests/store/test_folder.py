import json
import os
import shutil
from pathlib import Path

import jsonschema
import pytest

import czbench
from czbench import InputError
from czbench.plan import identity
from czbench.store.records import RunResult
from support import ROOT, facebook_files, snapshot, stored, write_files


def test_the_published_schema_is_current_and_describes_stored_runs():
    schema = json.loads((ROOT / "czbench/store/result.schema.json").read_text())
    stale = "run tools/write_schema.py"
    assert schema == {"$schema": schema["$schema"], **RunResult.model_json_schema()}, stale
    czbench.run(datasets="demo", models="svm", perturbations="label-noise:rate=0.1", folds=[0])
    (file,) = Path("results/runs").rglob("*.json")
    jsonschema.validate(json.loads(file.read_bytes()), schema)


def test_a_damaged_result_is_named_and_run_again(cli):
    czbench.run(datasets="demo", models="majority")
    file = next(Path("results/runs").rglob("*.json"))
    file.write_bytes(file.read_bytes()[:200])
    assert file.name in cli("report", "results").err
    assert czbench.run(datasets="demo", models="majority").trained == 1
    assert len(stored()) == 5


def test_a_full_disk_leaves_stored_results_whole(monkeypatch):
    czbench.run(datasets="demo", models="majority")
    before = snapshot()

    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match="No space left"):
        czbench.run(datasets="demo", models="svm")
    assert snapshot() == before


def test_folders_merge_by_copying():
    czbench.run(datasets="demo", models="svm", folds=[0, 1, 2], out="a")
    czbench.run(datasets="demo", models="svm", folds=[2, 3, 4], out="b")
    shutil.copytree("b", "a", dirs_exist_ok=True)
    (merged,), (whole,) = czbench.load_results("a"), czbench.run(datasets="demo", models="svm").rows
    assert (merged.runs, merged.score, merged.low) == (5, whole.score, whole.low)


def test_a_row_never_averages_across_versions(monkeypatch, caplog):
    czbench.run(datasets="demo", models="svm", folds=[0, 1, 2], out="a")
    monkeypatch.setattr(identity, "_version", lambda name: "99")
    czbench.run(datasets="demo", models="svm", folds=[2, 3], out="b")
    shutil.copytree("b", "a", dirs_exist_ok=True)
    (row,) = czbench.load_results("a")
    assert list(row.fold_scores) == [2, 3]
    assert "3 run(s) made with other code" in caplog.text


def test_a_report_needs_either_the_gold_file_or_the_corpus():
    corpus = write_files("corpus", facebook_files())
    rows = czbench.run(datasets="facebook:path=corpus", models="svm").rows
    corpus.rename("away")
    assert czbench.load_results() == rows
    shutil.rmtree("results/gold")
    Path("away").rename(corpus)
    assert czbench.load_results() == rows
    write_files(corpus, facebook_files(63))
    with pytest.raises(InputError, match="not the one that was scored"):
        czbench.load_results()


def test_after_a_merge_run_and_report_agree(monkeypatch):
    czbench.run(datasets="demo", models="svm")
    with monkeypatch.context() as patch:
        patch.setattr(identity, "_version", lambda name: "99")
        czbench.run(datasets="demo", models="svm", folds=[2], out="theirs")
    shutil.copytree("theirs", "results", dirs_exist_ok=True)
    assert czbench.run(datasets="demo", models="svm").rows == czbench.load_results()


def test_an_added_metric_is_never_averaged_across_its_versions(plugin):
    for value, folds in ((0.1, [0, 1]), (0.9, [0])):
        file = plugin(f"""
            class Own(Metric):
                name = "own"
                def compute(self, predictions): return {value}
        """)
        outcome = czbench.run(
            datasets="demo", models="svm", metrics="own", folds=folds, plugins=file
        )
        assert outcome.rows[0].metrics["own"] == value
    assert "own" not in czbench.load_results()[0].metrics
