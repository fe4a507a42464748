import random

import pandas as pd

import czbench
from support import MINILM


def answers(outcome):
    return str(outcome).partition("Advice on")[2]


def test_advise_answers_the_three_questions(hub):
    hub(MINILM)
    text = answers(czbench.run("advise", datasets="demo"))
    assert "frozen leads with" in text
    assert "going from 240 to 480 labels gave +" in text
    assert "frozen loses" in text


def test_a_lead_over_a_twin_is_not_called_real_and_a_growing_curve_is(facebook):
    models = ["svm", "svm:c=0.21", "maxent"]
    text = answers(czbench.run("advise", datasets="facebook", models=models[::2], folds=[0, 1, 2]))
    assert "the lead may be chance" in text
    assert "Probably yes" in text


def test_random_labels_get_no_winner():
    texts, draw = czbench.load_corpus("demo").documents.texts, random.Random(0).choices
    frame = pd.DataFrame({"text": texts, "label": draw("ab", k=len(texts))})
    data = czbench.as_dataset(frame, rank_by="accuracy")
    text = answers(czbench.run("advise", datasets=data, models=["svm", "majority"]))
    assert "No model is clearly better" in text
    assert "Probably yes" not in text


def test_large_data_takes_fewer_folds_and_no_encoder():
    rows = [(f"text číslo {n} o něčem jiném", n % 2) for n in range(50_000)]
    planned = czbench.plan_runs("advise", datasets=pd.DataFrame(rows, columns=["text", "label"]))
    assert {run.fold for run in planned} == {0, 1}
    assert "frozen" not in {run.model for run in planned}
