"""Ties, comparisons, the overall rank and what sweeps show."""

import json
from dataclasses import replace

import pytest

import czbench
from czbench.reports.findings import findings
from czbench.reports.overall import overall
from czbench.reports.row import by_protocol


def test_rows_that_cannot_be_told_from_the_leader_are_tied(cli):
    rows = json.loads(cli(*"run -d demo -m majority,svm,maxent --json".split()).out)
    assert sorted((row["place"], row["tied"]) for row in rows) == [
        (1, False),
        (2, True),
        (3, False),
    ]
    assert cli("report", "results").out.count("tied with the leader") == 1


def test_a_single_run_is_marked_as_covering_sampling_only():
    for seeds in 1, 2:
        outcome = czbench.run(datasets="demo", models="svm", folds=[0], seeds=seeds)
        assert outcome.rows[0].sampling_only == ("†" in str(outcome)) == (seeds == 1)


def test_compare_uses_the_shared_folds_and_any_spelling_of_a_spec(cli):
    (svm,) = czbench.run(datasets="demo", models="svm:c=0.1:min_df=1").rows
    (floor,) = czbench.run(datasets="demo", models="majority", folds=[1, 2]).rows
    (found,) = czbench.compare("results", "majority", "svm:min_df=1:c=0.10")
    shared = (svm.fold_scores[1] + svm.fold_scores[2]) / 2
    assert [found.score_a, found.score_b] == pytest.approx([floor.score, shared])
    assert found.low < found.difference < found.high
    assert (found.folds, found.better) == (2, svm.model)
    assert "svm:c=0.1:min_df=1 is better" in cli("compare", "results", "majority", svm.model).out


def test_compare_says_when_there_is_nothing_to_compare(cli):
    czbench.run(datasets="demo", models="svm", folds=[0])
    czbench.run(datasets="demo", models="majority", folds=[1])
    assert [cli("compare", "results", "svm", b).status for b in ("majority", "svn", "svm")] == [
        3,
        2,
        2,
    ]


def test_the_overall_rank_takes_only_models_that_ran_everything():
    czbench.run(datasets="demo,demo-news", models="majority,svm")
    czbench.run(datasets="demo", models="maxent")
    czbench.run(datasets="demo-news", models="maxent", folds=[0])
    czbench.run(datasets="demo-contracts", models="majority,svm,maxent", perturbations="text-part")
    rows = czbench.load_results()
    (table,) = overall(by_protocol(rows))
    assert [line[:3] for line in table.body] == [["1", "svm", "1.00"], ["2", "majority", "2.00"]]
    assert len(table.header) == 3 + 3
    apart = [replace(row, status="modified") if row.dataset == "demo" else row for row in rows]
    assert [len(one.header) for one in overall(by_protocol(apart))] == [3 + 2]


def test_one_models_extra_dataset_leaves_the_overall_rank_alone():
    czbench.run(datasets="demo,demo-news", models="majority,svm")
    czbench.run(datasets="demo-contracts", models="svm")
    (table,) = overall(by_protocol(czbench.load_results()))
    assert (len(table.body), len(table.header)) == (2, 3 + 2)


def test_a_sweep_inside_a_wrapper_is_won_on_dev_too():
    models = ["self-train:base=[svm:c=0.01],[svm:c=1],majority:folds=2"]
    text = str(czbench.run(datasets="demo", models=models, folds=[0]))
    assert text.count("best on dev") == text.count("2 settings") == 1


def finding(step, scores, plain=False, **request):
    request = {"datasets": "demo", "models": "svm", "folds": range(5)} | request
    rows = czbench.run(**request, perturbations=step).rows + (
        czbench.run(**request).rows if plain else []
    )
    ((_, _, sentence),) = findings(
        [replace(r, **s) for r, s in zip(rows, scores, strict=True)]
    ).body
    return sentence


def scored(*values):
    return [{"score": value} for value in values]


@pytest.mark.parametrize(
    ("fractions", "scores", "expected"),
    [
        ("0.25,0.5,1", (0.7, 0.78, 0.8), "about 200 of 480 labels"),
        ("0.25,0.5,1", (0.79, 0.72, 0.8), "about 340 of 480 labels"),
        ("0.25,1", (0.79, 0.8), "at most 120 of 480 labels"),
        ("0.25,0.5", (0.7, 0.8), "add a run on all the data"),
    ],
)
def test_labels_needed(fractions, scores, expected):
    assert finding(f"subsample:fraction={fractions}", scored(*scores)).startswith(expected)


def test_a_wide_step_of_a_learning_curve_is_read_on_a_log_scale_and_called_rough():
    assert finding("subsample:fraction=0.1,1", scored(0.72, 0.8)) == (
        "about 150 of 480 labels give 95% of the full score; rough, as no size between 48 and 480 "
        "was run"
    )
    assert "rough" not in finding("subsample:fraction=0.25,1", scored(0.72, 0.8))


@pytest.mark.parametrize(
    ("last", "expected"),
    [
        (0.76, "loses 4.0 points at rate=1"),
        (0.81, "loses nothing at rate=1"),
        (0.7, "loses 5 points at about rate=0.75"),
    ],
)
def test_damage_borne(last, expected):
    assert finding("strip-diacritics:rate=0.5,1", scored(0.8, last, 0.8), plain=True) == expected


def test_noise_tolerated():
    step = "label-noise:rate=0.25,0.5"
    assert (
        finding(step, scored(0.77, 0.67, 0.8), plain=True)
        == "loses 5 points at about 30% of labels wrong"
    )
    assert "loses 4.0 points at 50%" in finding(step, scored(0.8, 0.76, 0.8), plain=True)


def test_the_best_text_part_is_chosen_on_dev_and_reported_on_test():
    scores = [{"score": 0.9, "dev_score": 0.5}, {"score": 0.6, "dev_score": 0.7}]
    sentence = finding("text-part:part=head,tail", scores)
    assert sentence.startswith("best is svm text-part:part=tail: dev 70.0, test 60.0")
