import datasets
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import czbench
from czbench import InputError
from support import stored

DEMO = czbench.load_corpus("demo")
FRAME = pd.DataFrame(
    {"text": DEMO.documents.texts, "label": DEMO.task.named(DEMO.documents.labels)}
)


def pipeline(**settings):
    return make_pipeline(TfidfVectorizer(**settings), LinearSVC())


def test_a_frame_and_a_dataset_are_the_corpus_that_they_hold():
    rows = datasets.Dataset.from_pandas(FRAME).class_encode_column("label")
    renamed = czbench.as_dataset(FRAME.set_axis(["a", "b"], axis=1), "mine", text="a", label="b")
    found = [czbench.load_corpus(data).fingerprint for data in (FRAME, rows, renamed)]
    assert found == [DEMO.fingerprint] * 3


def test_a_shuffled_dataset_in_parts_keeps_its_order_and_split():
    parts = datasets.Dataset.from_pandas(FRAME).train_test_split(50, seed=0)
    assert czbench.make_split(czbench.load_corpus(parts)).test.texts == list(parts["test"]["text"])


def test_missing_values_in_a_frame_are_counted():
    frame = pd.DataFrame(
        {"text": ["a", None, "c", "d"], "label": pd.array([1, 2, None, 1], "Int64")}
    )
    corpus = czbench.load_corpus(frame)
    assert (corpus.documents.texts, corpus.task.classes) == (["a", "", "d"], ("1", "2"))
    assert corpus.skipped == {"with no label": 1}


def test_a_pipeline_predicts_as_it_does_alone_and_resumes():
    request = {"datasets": FRAME, "models": pipeline(), "folds": [0]}
    czbench.run(**request)
    split = czbench.make_split(czbench.load_corpus(FRAME))
    alone = pipeline().fit(split.train.texts, split.train.labels).predict(split.test.texts)
    assert stored()[0].test.predicted == alone.tolist()
    assert czbench.run(**request | {"models": pipeline()}).reused == 1
    assert czbench.verify(datasets=FRAME).passed
    assert czbench.find_errors(datasets=FRAME)[0].tested == len(alone)


def test_other_data_or_settings_get_rows_of_their_own_also_in_workers():
    models = [pipeline(tokenizer=lambda t: t.split(), token_pattern=None), pipeline(min_df=2)]
    outcome = czbench.run(datasets=[FRAME, FRAME[:300]], models=models, folds=[0], jobs=2)
    assert (len(czbench.load_results()), outcome.failures) == (4, [])


def test_a_named_pipeline_is_trained_again_when_it_changes():
    for size in 1, 2:
        model = czbench.as_model(pipeline(min_df=size), "mine")
        assert czbench.run(datasets="demo", models=model, folds=[0]).trained == 1
    assert [row.model for row in czbench.load_results()] == ["mine"]


@pytest.mark.parametrize("last", [OneVsRestClassifier(LinearSVC()), RandomForestClassifier(30)])
def test_a_pipeline_takes_multi_label_data(last):
    model = make_pipeline(TfidfVectorizer(analyzer="char", ngram_range=(4, 4)), last)
    own, floor = czbench.run(datasets="demo-news", models=[model, "majority"], folds=[0]).rows
    assert own.score > floor.score + 0.1


@pytest.mark.parametrize(
    ("given", "message"),
    [({"datasets": 3}, "pandas frame"), ({"models": LinearSVC}, "scikit-learn pipeline")],
)
def test_something_else_is_refused(given, message):
    with pytest.raises(InputError, match=message):
        czbench.run(**{"datasets": "demo", "models": "svm"} | given)
