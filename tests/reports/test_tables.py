import json
import re
from dataclasses import replace

import pytest
from markdown_it import MarkdownIt

import czbench
from support import facebook_files, write_files


def line_of(text, word):
    return next(line for line in text.split("\n") if word in line)


def test_json_rows_have_the_promised_keys(cli):
    ran = cli(*"run -d demo -m svm -p label-noise:rate=0.10 --json".split())
    (row,) = json.loads(ran.out)
    assert (row["dataset"], row["model"], row["metric"]) == ("demo", "svm", "macro-f1")
    assert row["perturbations"] == ["label-noise:rate=0.1"]
    assert 0 < row["low"] < row["score"] == row["metrics"]["macro-f1"] < row["high"] < 1
    assert [row[key] for key in ("runs", "n_train", "n_dev", "n_test")] == [5, 432, 48, 120]
    assert row["fit_seconds"] > 0
    assert sum(map(sum, row["confusion"])) == 600
    assert json.loads(cli("report", "results", "--format", "json").out) == [row]


@pytest.mark.parametrize("format", ["table", "markdown"])
def test_models_are_ranked_and_a_collapse_is_flagged(format):
    rows = czbench.run(datasets="demo", models=["majority", "svm"]).rows
    text = czbench.report(rows, format)
    assert re.match(r"\W*1\W+svm\W+" + f"{100 * rows[1].score:.1f}", line_of(text, "svm"))
    assert "collapsed" in line_of(text, "majority")
    assert "collapsed" not in line_of(text, "svm")


def test_a_row_with_fewer_folds_is_unranked_and_compared_on_shared_folds():
    _, svm = czbench.run(datasets="demo", models=["majority", "svm"]).rows
    (partial,) = czbench.run(datasets="demo", models="maxent", folds=[3]).rows
    line = line_of(czbench.report(), "maxent")
    gap = 100 * (partial.score - svm.fold_scores[3])
    assert line.split()[0] == "maxent"
    assert f"1 of 5 folds; {gap:+.1f} against svm" in line


def test_a_sample_is_marked_and_kept_apart_from_the_published_corpus(facebook):
    write_files("sample", facebook_files())
    czbench.run(datasets=["facebook", "facebook:path=sample"], models="majority")
    titles = [line for line in czbench.report(format="markdown").split("\n") if "##" in line]
    assert ["NOT THE PUBLISHED CORPUS" in title for title in titles] == [False, True]


def test_a_sweep_is_shown_in_numeric_order():
    czbench.run(datasets="demo", models="majority", perturbations="subsample:fraction=1,0.5,5e-2")
    assert re.findall(r"fraction=(\S+)", czbench.report()) == ["0.05", "0.5", "1"]


@pytest.mark.parametrize("name", ["<script>", "a|b_c%", "*x* [a](b) `c` &amp;", "a\\|b"])
def test_a_users_text_stays_text_in_markdown(name):
    (row,) = czbench.run(datasets="demo", models="majority", folds=[0]).rows
    per_class = dict(zip([name, "b", "c"], row.per_class.values(), strict=True))
    text = czbench.report([replace(row, model=name, per_class=per_class)], "markdown", details=True)
    inline = [t.children for t in MarkdownIt().enable("table").parse(text) if t.children]
    assert {child.type for children in inline for child in children} == {"text"}
    assert ["".join(child.content for child in children) for children in inline].count(name) == 2


def test_a_sweep_is_won_on_dev_and_only_its_winner_is_ranked():
    base, majority = czbench.run(datasets="demo", models=["svm", "majority"]).rows
    lucky = replace(base, model="svm:c=1", score=0.9, dev_score=0.5)
    sound = replace(base, model="svm:c=2", score=0.6, dev_score=0.7)
    lines = czbench.report([lucky, majority, sound]).split("\n")[4:7]
    assert [line.split()[:2] for line in lines] == [
        ["1", "svm:c=2"],
        ["svm:c=1", "90.0"],
        ["2", "majority"],
    ]
    assert "best on dev" in lines[0]


def test_extra_seeds_on_one_fold_cannot_change_the_ranking():
    czbench.run(datasets="demo", models=["svm", "maxent", "majority"])
    before = czbench.load_results()
    czbench.run(datasets="demo", models="maxent", folds=[2], seeds=3)
    line = line_of(czbench.report(), "maxent")
    gap = 100 * (before[1].score - before[2].score)
    assert line.split()[0] == "maxent"
    assert f"more seeds on some folds; {gap:+.1f} against svm" in line
