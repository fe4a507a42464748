import json
import unicodedata
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nervaluate import Evaluator

import czbench
from czbench import InputError
from czbench.data.tasks import Tagging
from czbench.score.evaluation import judge
from support import stored, zipped

TASK = Tagging(("G", "O", "P"))
TAGS = st.integers(0, 6)
PAIRS = st.lists(st.lists(st.tuples(TAGS, TAGS), min_size=1, max_size=8), min_size=1, max_size=6)


def judged(gold, predicted):
    return judge(TASK, np.arange(len(gold)), TASK.restore(gold), TASK.restore(predicted), None)


@given(PAIRS)
def test_scores_equal_those_of_an_independent_scorer(sentences):
    gold, predicted = ([[pair[side] for pair in one] for one in sentences] for side in (0, 1))
    named = (TASK.named(TASK.restore(side)) for side in (gold, predicted))
    theirs, ours = (
        Evaluator(*named, tags=list(TASK.classes), loader="list").evaluate(),
        judged(gold, predicted),
    )
    for name in "precision", "recall", "f1":
        assert ours.metrics[f"micro-{name}"] == pytest.approx(
            getattr(theirs["overall"]["strict"], name)
        )
        for kind, found in theirs["entities"].items():
            wanted = getattr(found["strict"], name)
            assert ours.per_class[name][TASK.classes.index(kind)] == pytest.approx(wanted)


@pytest.mark.parametrize(
    ("predicted", "f1"), [("I-P I-P", 1), ("B-P B-P", 0), ("B-P O", 0), ("B-P I-G", 0)]
)
def test_the_scoring_mode_is_conllevals(predicted, f1):
    gold, predicted = ([list(map(TASK.columns.index, t.split()))] for t in ("B-P I-P", predicted))
    assert judged(gold, predicted).metrics["micro-f1"] == f1


@pytest.mark.parametrize("tags", ["I-P I-P B-P O I-O", "B-P E-P S-P O S-O", "b-P L-P U-P o U-O"])
def test_other_schemes_become_bio(tags):
    task, labels = Tagging.from_labels([tags.split()])
    assert task.named(labels) == [["B-P", "I-P", "B-P", "O", "B-O"]]


CLEAN = "Jan\tB-P\nŽák\tI-P\n#\tO\n\nv\tO\nÚstí\tB-G\n"


def load(content, name="a.conll"):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return czbench.load_corpus(name)


SAVED = {
    "spaces.txt": "-DOCSTART- O\n\n" + CLEAN.replace("\t", "  "),
    "windows.tsv": CLEAN.replace("\n", "\t\r\n").encode("cp1250"),
    "lemmas.conll": "# věta 1\n" + CLEAN.replace("\t", "\t lemma\tNN\t") + "\n\n\n",
    "nfd.bio": unicodedata.normalize("NFD", CLEAN).strip().encode("utf-16"),
    "numbered.tsv": "# text = Jan o\n1\tJan\tB-P\n2\tŽák\tI-P\n3\t#\tO\n\n1\tv\tO\n2\tÚstí\tB-G",
    "header.tsv": f"token\ttag\n{CLEAN}",
    "lists.jsonl": "\n".join(
        json.dumps({"text": "x", "tokens": tokens.split(), "ner_tags": tags.split()})
        for tokens, tags in [("Jan Žák #", "B-P I-P O"), ("v Ústí", "O B-G")]
    ),
}


@pytest.mark.parametrize("name", SAVED)
def test_however_it_is_saved_it_reads_the_same(name):
    corpus = load(SAVED[name], name)
    assert (corpus.documents.texts, corpus.metric) == (["Jan Žák #", "v Ústí"], "micro-f1")
    assert corpus.essence == load(CLEAN).essence


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("sám", "1 column"),
        ("a\tb\tO", "3 column"),
        ("a\tPER", "'PER', not a tag"),
        ("\tO", "an empty token"),
    ],
)
def test_a_bad_line_is_named(line, message):
    with pytest.raises(InputError, match=f"Line 7 of 'a.conll' has {message}"):
        load(f"{CLEAN}{line}\n")


def test_ordinary_tables_are_not_taken_for_tagged_data():
    Path("a.tsv").write_text("Pište\te-mail\nKupte\te-shop\n\nCo\to\n")
    assert czbench.load_corpus("a.tsv:header=0:text=1:label=2").task.name == "single-label"
    assert load("text,label,ner\na,x,1\nb,y,2", "a.csv").task.classes == ("x", "y")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", '{"text": "a", "tokens": ["a"], "ner_tags": [0]}', "'0', not a tag"),
        ("a.csv", "tokens,tags\nJan jde,B-P O\nano,O", "holds tags such as"),
        ("a.csv", "tokens,tags\n['Jan'],['B-P']\n['a'],['O']", "holds tags such as"),
        ("a.conll", "a\tO\n" * 1001, "an empty line after each sentence"),
    ],
)
def test_tags_in_another_layout_do_not_become_classes(name, content, message):
    with pytest.raises(InputError, match=message):
        load(content, name)


def test_a_corpus_of_texts_is_read_by_its_content():
    Path("a.txt").write_text(CLEAN, "utf-8")
    Path("book").write_text("Obsah\nA, b", "utf-8")
    assert [*czbench.read_texts("a.txt"), *czbench.read_texts("book")] == [
        "Jan Žák #",
        "v Ústí",
        "Obsah",
        "A, b",
    ]


def test_cnec_1_1_is_read_whole_and_marked(cnec, cli):
    found = czbench.corpus_stats(cnec)
    assert found.first_fold == {"train": 4644, "dev": 572, "test": 577}
    assert (list(found.classes), found.status) == (list("AGIMOPT"), "modified")


def test_cnec_is_downloaded(server):
    parts = {"train": 7142, "dev": 885, "test": 890}
    files = {
        f"{p}.conll": "".join(f"{p}{n}\t a\tNN\tB-O\n\n" for n in range(k))
        for p, k in parts.items()
    }
    server.body = zipped(files, "cnec2.0_extended/")
    assert czbench.load_corpus(f"cnec:url={server.url}").status == "published"


STEPS = [
    "subsample:fraction=0.3",
    "subsample:per_class=5",
    "label-noise:rate=0.3:kind=uniform,class-conditional,systematic",
    "typos:rate=1:on=both",
    "strip-diacritics,lowercase:on=both",
]


@pytest.mark.parametrize("step", STEPS)
def test_perturbations_run_and_results_verify(step):
    outcome = czbench.run(datasets="demo-ner", models="majority", perturbations=step, folds=[0])
    assert outcome.failures == []
    assert czbench.verify().passed
    if "noise" in step:
        assert [row.noise for row in outcome.rows] == [[pytest.approx(0.3, abs=0.01)]] * 3


@given(st.lists(st.lists(TAGS, min_size=1, max_size=6), min_size=1, max_size=5), st.integers(0, 99))
def test_noise_changes_every_sentence_and_keeps_it_well_formed(tags, seed):
    labels = TASK.decide(TASK.certain(TASK.restore(tags)), czbench.Rule())
    wrong = TASK.corrupt(labels, np.random.RandomState(seed))
    assert TASK.differs(labels, wrong).all()
    TASK.check_labels(
        czbench.Labelled(np.arange(len(tags)), ["a " * len(t) for t in tags], {}, wrong)
    )


def test_a_token_that_is_only_an_accent_keeps_its_tag():
    load("".join(f"\u0301\tO\nŽák{n}\tB-P\n\n" for n in range(30)))
    steps = "strip-diacritics:on=both"
    assert czbench.run(datasets="a.conll", models="majority", perturbations=steps).failures == []


def test_a_step_that_loses_a_token_fails_the_run(plugin):
    file = plugin("""
        class Cut(Perturbation):
            name, tasks = "cut", ("tagging",)
            def apply(self, split, context):
                return replace(split, test=replace(split.test, texts=["a"] * len(split.test)))
    """)
    outcome = czbench.run(datasets="demo-ner", models="majority", perturbations="cut", plugins=file)
    assert "after cut, a test sentence no longer has a token" in outcome.failures[0].reason


def test_reports_the_gate_and_errors_take_tagged_runs(cli):
    for out in "results", "baseline":
        (row,) = czbench.run(datasets="demo-ner", models="majority", out=out).rows
    assert row.low < row.score < row.high < 1
    assert sum(row.support.values()) == 337
    details = cli("report", "--details").out
    assert "As in conlleval" in details
    assert "Entities" in details
    assert cli("report", "--output", "page.html").status == 0
    assert cli("check", "results", "--baseline", "baseline").status == 0
    assert "P: " in cli("errors").out
    file = next(Path("results/runs").rglob("fold0*.json"))
    edited = json.loads(file.read_text())
    edited["test"]["predicted"][0].pop()
    file.write_text(json.dumps(edited))
    assert (cli("verify").status, len(stored())) == (1, 5)


def test_models_and_steps_that_cannot_tag_are_refused(cli):
    assert "svm takes only" in cli("run", "-d", "demo-ner", "-m", "svm").err
    assert "head=linear" in cli("run", "-d", "demo-ner", "-m", "minilm:head=cnn").err
