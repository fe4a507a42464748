import csv
from pathlib import Path

import pytest

import czbench

DEMO = czbench.load_corpus("demo")
WORDS = {"ano": "skvělé výborné super", "ne": "hrozné špatné otřesné"}
FLIPPED = (10, 55, 120)


@pytest.fixture
def data():
    with Path("data.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerows([["Export"], ["id", "text", "label"]])
        for n, text in enumerate(DEMO.documents.texts[:300]):
            true, other = list(WORDS) if n % 2 else list(WORDS)[::-1]
            telling = f"{WORDS[true]} " * (3 if n in FLIPPED else n % 7 > 0)
            writer.writerow([f"r{n}", f"={telling}\n{text}", other if n in FLIPPED else true])
    czbench.run(datasets="data.csv", models=["majority", "svm", "naive-bayes"])


def test_planted_wrong_labels_come_first_with_their_rows(data):
    (found,) = czbench.find_errors()
    likely = [one for one in found.wrong if one.likely_mislabelled]
    assert sorted((one.row, one.id) for one in likely) == [(n + 3, f"r{n}") for n in FLIPPED]
    assert found.wrong[:3] == likely
    assert "majority" not in found.judges
    row = next(row for row in czbench.load_results() if row.model == found.model)
    assert len(found.wrong) == row.confusion[0][1] + row.confusion[1][0] > 3


def test_the_screen_and_the_csv(data, cli):
    assert "Most likely mislabelled: 3 of 3" in cli("errors", "results", "-m", "svm").out
    assert cli("errors", "results", "-m", "majority", "--output", "wrong.csv").status == 0
    lines = list(csv.DictReader(Path("wrong.csv").open(encoding="utf-8-sig", newline="")))  # noqa: SIM115
    assert len(lines) > 140
    assert all(
        line["text"].startswith("'=") and line["label"] != line["predicted"] for line in lines
    )
    assert "is the input" in cli("errors", "--output", "data.csv").err
    assert "Did you mean 'svm'" in cli("errors", "-m", "svn").err


def test_moved_data_is_given_with_d_and_edited_data_is_refused(data, cli):
    Path("data.csv").rename("moved.csv")
    assert "say with -d where" in cli("errors").err
    assert cli("errors", "-d", "moved.csv").status == 0
    Path("moved.csv").write_text(
        Path("moved.csv").read_text("utf-8").replace("super", "x"), "utf-8"
    )
    assert cli("errors", "-d", "moved.csv").status == 3


def test_multi_label_results_without_their_scores():
    czbench.run(datasets="demo-news", models="svm")
    assert all(0 <= one.confidence <= 1 for one in czbench.find_errors()[0].wrong)
    for file in Path("results").rglob("*.npy"):
        file.unlink()
    wrong = czbench.find_errors()[0].wrong
    assert {(one.confidence, one.likely_mislabelled, type(one.label)) for one in wrong} == {
        (None, False, list)
    }
