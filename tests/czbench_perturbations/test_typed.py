import random
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import czbench
from czbench import Context, Example, Split
from czbench_perturbations.slips import NEIGHBOURS, with_typos
from czbench_perturbations.typed import Lowercase, StripDiacritics, Typos
from support import corpus_of, stored

CORPUS = czbench.load_corpus("demo")
SPLIT = czbench.make_split(CORPUS)
COUNTED = """
    class Counted(Model):
        name = "counted"
        def fit(self, train, dev, context):
            with open("fits", "a") as file:
                file.write("x")
            return make_model("svm").fit(train, dev, context)
"""


@pytest.mark.parametrize("step", [StripDiacritics, Lowercase, Typos])
@pytest.mark.parametrize(
    ("on", "changed"), [("test", [0, 0, 1]), ("train", [1, 1, 0]), ("both", [1, 1, 1])]
)
def test_which_parts_change(step, on, changed):
    after = step(on=on).apply(SPLIT, Context(CORPUS.task, 0))
    assert [
        getattr(after, p).texts != getattr(SPLIT, p).texts for p in ("train", "dev", "test")
    ] == changed
    assert (after.train.labels == SPLIT.train.labels).all()


@pytest.mark.parametrize(
    ("kind", "text", "expected"),
    [
        ("i-y", "Byl mít, PÝR 12 oko", "Bil mýt, PÍR 12 oko"),
        ("s-z", "Správa, z toho", "Zpráva, s toho"),
        ("me-mne", "Mě zapomněl MĚL", "Mně zapoměl MNĚL"),
    ],
)
def test_spelling_mistakes(kind, text, expected):
    assert with_typos(text, 1, [kind], random.Random(0)) == expected


def test_neighbours_are_those_of_a_czech_qwertz_keyboard():
    assert [set(NEIGHBOURS[key]) for key in "zys"] == [set("tughžý"), set("asx"), set("adweyx")]


@given(st.text(), st.floats(0, 1))
def test_typos_keep_the_words_apart(text, rate):
    assert len(with_typos(text, rate, ["key", "me-mne"], random.Random(0)).split()) == len(
        text.split()
    )


def test_the_rate_is_a_share_of_words_and_more_typos_add_to_fewer():
    words = ["příklad"] * 4000
    some, more = (
        with_typos(" ".join(words), r, ["key"], random.Random(1)).split() for r in (0.1, 0.3)
    )
    assert 1 - some.count("příklad") / 4000 == pytest.approx(0.1, abs=0.015)
    assert all(one in ("příklad", other) for one, other in zip(some, more, strict=True))


def test_fields_change_too_and_stored_windows_follow_the_text():
    example = Example("mě mě mě okno mě", "a", fields={"subject": "mě", "windows": [[9, 13]]})
    corpus = corpus_of([example, Example("b", "b")])
    split = Split(corpus.documents, corpus.documents, corpus.documents.unlabelled())
    test = Typos(rate=1, kinds=["me-mne"]).apply(split, Context(corpus.task, 0)).test
    assert test.texts[0][slice(*test.fields["windows"][0][0])] == "okno"
    assert test.fields["subject"] == ["mně", None]


@pytest.mark.parametrize("jobs", [1, 2])
def test_changes_to_test_alone_share_one_training_and_score_as_they_would_alone(plugin, jobs):
    request = {"datasets": "demo", "models": "counted", "folds": [0, 1], "plugins": plugin(COUNTED)}
    outcome = czbench.run("robustness", **request, jobs=jobs)
    assert (len(outcome.rows), Path("fits").read_text()) == (8, "xx")
    czbench.run(**request, perturbations="typos:on=test:rate=0.4", out="alone")
    same = [run for run in stored() if run.identity.specs == stored("alone")[0].identity.specs]
    assert [(run.test, run.dev) for run in same] == [(run.test, run.dev) for run in stored("alone")]


def test_a_change_to_train_gets_a_training_of_its_own(plugin):
    step = "lowercase:on=test,train,both"
    czbench.run(
        datasets="demo", models="counted", perturbations=step, folds=[0], plugins=plugin(COUNTED)
    )
    assert Path("fits").read_text() == "xxx"


def test_a_higher_rate_strips_the_same_words_and_more():
    text = "žluťoučký  kůň\n" * 200
    low, high = (StripDiacritics(rate=rate).retype(text, "a") for rate in (0.25, 0.75))
    kept = [
        {at for at, word in enumerate(one.split()) if not word.isascii()} for one in (low, high)
    ]
    assert kept[1] < kept[0]
    assert [len(one) / 400 for one in kept] == pytest.approx([0.75, 0.25], abs=0.07)
    assert czbench.strip_diacritics(low) == czbench.strip_diacritics(text)
