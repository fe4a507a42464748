import hashlib
import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import czbench
from czbench import Example, InputError, Skipped
from czbench.data.split import Splitter
from support import corpus_of

BASE = [(f"text {number}", "ab"[number % 2]) for number in range(40)]
repeats = st.lists(
    st.builds(
        Example,
        st.sampled_from(["dík", "DÍK", " dík ", "super", "text 1", "text  2", "no"]),
        st.sampled_from("abc"),
        group=st.sampled_from([None, None, "x", "y"]),
    ),
    max_size=25,
)


@given(repeats)
def test_each_document_is_tested_once_and_no_text_or_group_straddles(extra):
    corpus = corpus_of(BASE + extra)
    splitter, tested = Splitter(corpus), []
    for fold in range(corpus.folds):
        parts = splitter.rows(fold)
        assert sorted(np.concatenate(parts)) == list(range(len(corpus.documents)))
        texts = [{"".join(corpus.documents.texts[row].lower().split()) for row in p} for p in parts]
        groups = [{corpus.groups[row] for row in part} - {None} for part in parts]
        for sets in (texts, groups):
            assert sum(map(len, sets)) == len(set().union(*sets))
        tested += parts[2].tolist()
    assert sorted(tested) == list(range(len(corpus.documents)))


@given(st.permutations(BASE))
def test_folds_do_not_depend_on_the_order_of_rows(rows):
    ours, theirs = (czbench.make_split(corpus_of(order), 1) for order in (BASE, rows))
    assert set(ours.test.texts) == set(theirs.test.texts)
    assert set(ours.dev.texts) == set(theirs.dev.texts)


def test_facebook_folds_are_stratified_and_never_change(facebook):
    corpus = czbench.load_corpus("facebook")
    splitter, labels = Splitter(corpus), corpus.documents.labels
    counts = np.array([np.bincount(labels[splitter.rows(fold)[2]]) for fold in range(10)])
    assert np.ptp(counts, axis=0).max() == 1
    assert list(map(len, splitter.rows(0))) == [7898, 878, 976]
    rows = repr([part.tolist() for fold in range(10) for part in splitter.rows(fold)])
    assert hashlib.sha256(rows.encode()).hexdigest()[:12] == "7a56c62acefe"


def test_a_given_split_is_kept_and_its_overlap_counted():
    rows = [Example(text, label, "train") for text, label in BASE]
    corpus = corpus_of([*rows, Example("nový", "b", "test"), Example("Text 3", "a", "test")])
    split = czbench.make_split(corpus)
    assert (corpus.folds, split.test.texts) == (1, ["nový", "Text 3"])
    assert (len(split.train), len(split.dev)) == (36, 4)
    assert Splitter(corpus).overlap(0) == 1


def test_test_documents_carry_fields_but_no_labels():
    corpus = corpus_of([Example(text, label, fields={"twice": text * 2}) for text, label in BASE])
    test = czbench.make_split(corpus).test
    assert not hasattr(test, "labels")
    assert test.fields["twice"] == [text * 2 for text in test.texts]


def test_too_few_texts_are_refused():
    with pytest.raises(InputError, match="too few"):
        czbench.make_split(corpus_of(BASE[:2]), 3)


def test_text_is_nfc_labels_stay_as_written_and_skipped_rows_are_counted():
    nfd = unicodedata.normalize("NFD", "kůň")
    corpus = corpus_of([(nfd, "01"), ("NA", "1"), ("", "None"), Skipped("spam"), Skipped("spam")])
    assert corpus.documents.texts == ["kůň", "NA", ""]
    assert corpus.task.classes == ("01", "1", "None")
    assert corpus.skipped == {"spam": 2}


def test_a_given_dev_set_serves_every_fold_and_is_never_tested():
    corpus = corpus_of([*BASE, Example("vývoj", "a", "dev"), Example("text 0", "a", "dev")])
    splitter = Splitter(corpus)
    for fold in range(corpus.folds):
        assert list(map(len, splitter.rows(fold))) == [30, 2, 10]
        assert splitter.split(fold).dev.texts == ["vývoj", "text 0"]
    assert sum(map(splitter.overlap, range(corpus.folds))) == 1


@pytest.mark.parametrize("label", ["", " ", float("nan"), None])
def test_a_missing_label_does_not_become_a_class(label):
    with pytest.raises(InputError, match="label"):
        corpus_of([*BASE, ("bez štítku", label)])


@given(repeats, st.integers(0, 3))
def test_a_fold_is_either_refused_or_has_all_three_parts(extra, fold):
    splitter = Splitter(corpus_of(BASE[:2] + extra))
    try:
        sizes = list(map(len, splitter.rows(fold)))
    except InputError:
        assert len(set(splitter._units)) <= fold or len(set(splitter._units)) < 3
    else:
        assert min(sizes) > 0
