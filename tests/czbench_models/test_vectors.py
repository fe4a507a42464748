import gzip
import itertools
import json
import random
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from gensim.models import FastText
from gensim.models.fasttext import save_facebook_model

import czbench
from czbench import InputError, ModelContext
from czbench_models.vectors import cache, cooccurrence
from czbench_models.vectors.corpus import write_words
from czbench_models.vectors.files import read_vectors
from czbench_models.words.whitening import Whitening
from support import stored

GROUPS = [[f"{stem}{letter}" for letter in "abcdefghij"] for stem in ("pes", "vlak", "chléb")]
SMALL = "corpus=corpus.txt.gz:dimensions=16:buckets=999"
TASK = czbench.load_corpus("demo").task


@pytest.fixture(autouse=True)
def corpus():
    """Each line has words of one group."""
    draw = random.Random(0)
    lines = (" ".join(draw.choices(draw.choice(GROUPS), k=12)) for _ in range(3000))
    Path("corpus.txt.gz").write_bytes(gzip.compress("\n".join(lines).encode()))


def vectors(options, context=None):
    model = czbench.make_model(f"bilstm:{options}")
    return cache.vectors_for(model, [], context or ModelContext(TASK, 0))


@pytest.mark.parametrize(
    "options",
    [
        "glove",
        "word2vec",
        "word2vec:architecture=cbow-sum:negative=0",
        "fasttext:architecture=cbow-mean",
    ],
)
def test_words_that_occur_together_get_close_vectors_repeatably(options, monkeypatch):
    found = vectors(f"vectors={options}:{SMALL}")
    matrix = np.array([found.get(word) for group in GROUPS for word in group])
    matrix -= matrix.mean(axis=0)
    matrix /= np.linalg.norm(matrix, axis=1, keepdims=True)
    nearest = (matrix @ matrix.T - 2 * np.eye(30)).argmax(axis=1)
    assert (nearest // 10 == np.arange(30) // 10).all()
    monkeypatch.setenv("CZBENCH_CACHE", "another")
    assert np.array_equal(vectors(f"vectors={options}:{SMALL}").matrix, found.matrix)


def test_each_setting_is_trained_once_and_charged_to_every_run(monkeypatch):
    made, make = [], cache._make
    monkeypatch.setattr(cache, "_make", lambda *given: made.append(1) or make(*given))
    contexts = ModelContext(TASK, 0), ModelContext(TASK, 1)
    vectors(f"vectors=word2vec:{SMALL}", contexts[0])
    vectors(f"vectors=word2vec:{SMALL}:units=3:exponent=0.5", contexts[1])
    assert (len(made), contexts[0].shared_seconds) == (1, contexts[1].shared_seconds)
    vectors(f"vectors=word2vec:{SMALL}:window=2")
    Path("corpus.txt.gz").write_bytes(gzip.compress(b"a b " * 99))
    assert (vectors(f"vectors=word2vec:{SMALL}").words, len(made)) == (["b", "a"], 3)


def test_an_option_that_does_nothing_is_named(cli):
    ran = cli("run", "-d", "demo", "-m", f"bilstm:vectors=glove:{SMALL}", "--dry-run")
    assert "vectors=glove makes no use of buckets" in ran.err


def test_a_damaged_cache_entry_is_made_again():
    first = np.array(vectors(f"vectors=glove:{SMALL}").matrix)
    with next(Path("cache").rglob("matrix.npy")).open("rb+") as file:
        file.seek(200)
        file.write(b"\1" * 8)
    assert np.array_equal(vectors(f"vectors=glove:{SMALL}").matrix, first)


def test_cooccurrences_equal_a_plain_count(monkeypatch):
    monkeypatch.setattr(cooccurrence, "_PAIRS_PER_CHUNK", 9)
    draw = random.Random(0)
    lines = [draw.choices("abcdx", k=draw.randint(1, 9)) for _ in range(40)]
    Path("words").write_text("\n".join(map(" ".join, lines)))
    wanted = Counter()
    for line in lines:
        for (i, a), (j, b) in itertools.permutations(enumerate(w for w in line if w != "x"), 2):
            wanted[a, b] += (abs(i - j) <= 3) / abs(i - j)
    found = cooccurrence.cooccurrences(Path("words"), list("abcd"), 3).toarray()
    assert np.allclose(found, [[wanted[a, b] for b in "abcd"] for a in "abcd"])


def prepared(options, name="a.txt"):
    model = czbench.make_model(f"bilstm:vectors=glove:corpus={name}:{options}")
    write_words(model, [], Path("words"))
    return Path("words").read_text("utf-8").splitlines()


def test_the_corpus_and_the_task_are_spelt_alike():
    Path("a.txt").write_bytes("Studenti a učitelé, do Prahy!".encode("cp1250"))
    options = "lowercase=true:lemmas=simplemma:remove_stop_words=true"
    assert prepared("window=1") == ["Studenti a učitelé do Prahy"]
    assert prepared(options) == ["student učitel praha"]
    context = ModelContext(czbench.load_corpus("demo-ner").task, 0)
    spelling = czbench.make_model(f"bilstm:{options}").spelling()
    assert spelling.of_task(["Studenti a s.r.o. Prahy"], context) == [
        ["student", "", "s.r.o.", "praha"]
    ]


def test_shares_nest_and_a_table_is_a_corpus_too():
    Path("a.jsonl").write_text(
        "\n".join(json.dumps({"id": 1, "text": f"x{n}"}) for n in range(1000))
    )
    small, large = (prepared(f"corpus_share={share}", "a.jsonl") for share in (0.1, 0.5))
    assert set(small) < set(large)
    assert (len(small), len(large)) == (pytest.approx(100, abs=2), pytest.approx(500, abs=2))


def test_ready_made_files_of_each_kind_load():
    model = FastText(GROUPS * 5, vector_size=8, bucket=500, workers=1)
    model.wv.save_word2vec_format("a.vec")
    model.wv.save_word2vec_format("a.bin.gz", binary=True)
    model.wv.save_word2vec_format("glove.txt", write_header=False)
    save_facebook_model(model, "fasttext.bin")
    for name in "a.vec", "a.bin.gz", "glove.txt", "fasttext.bin":
        assert np.allclose(vectors(f"vectors={name}").get("Chléba"), model.wv["chléba"], atol=1e-6)
    assert vectors("vectors=a.vec").get("chlebíček") is None
    assert np.allclose(
        vectors("vectors=fasttext.bin").get("chlebíček"), model.wv["chlebíček"], atol=1e-6
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a 1 2\nb 1\n", "Line 2 of 'a.vec' has 1 numbers, not 2"),
        (b"1 2\na 1,5 2\n", "Line 2 of 'a.vec' is not a word followed by numbers"),
        (b"a 1 2\nb nan 2\n", "Line 2 of 'a.vec' has a value that is not"),
        (b"3 2\na 1 2\n", "'a.vec' ends at line 2 with 1 vectors, and its first line says 3"),
        (b"a 1\nk\xc5 2\n", "Line 2 of 'a.vec' is not in utf-8"),
        (b"", "'a.vec' ends at line 0"),
        (b"2 2\na \0\0\0\0\0\0", "'a.vec' is damaged or cut short"),
        (b"\x80\x04pickle", "is a pickle"),
    ],
)
def test_a_malformed_file_is_named(content, message):
    Path("a.vec").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_vectors("a.vec")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("vectors=glove:corpus=empty.txt", "'empty.txt' is empty: it has no text from line 1"),
        ("vectors=glove:corpus=none.txt", "'none.txt' cannot be read"),
        ("vectors=empty.txt", "'empty.txt' ends at line 2"),
        ("vectors=glove", "needs texts to learn from"),
        ("vectors=fastext", "Did you mean 'fasttext'"),
        ("corpus=empty.txt", "a corpus needs :vectors="),
    ],
)
def test_bad_sources_stop_the_command_before_any_run(options, message, cli):
    Path("empty.txt").write_text("\n \n")
    ran = cli("run", "-d", "demo-ner", "-m", f"bilstm:{options}")
    assert (ran.status, message in ran.err) == (2, True)


@pytest.mark.parametrize("model", ["bilstm:units=8", "cnn:kernels=4:kernel_size=2"])
def test_vectors_carry_a_class_to_words_that_train_lacks(model):
    parts = ["train"] * 4 + ["dev"] * 3 + ["test"] * 3
    rows = [f"{w} {w},{g[0]},{p}" for g in GROUPS for w, p in zip(g, parts, strict=True)]
    Path("a.csv").write_text("\n".join(["text,label,split", *rows]), "utf-8")
    model += f":vectors=none,word2vec:{SMALL}:epochs=30:learning_rate=0.02"
    without, fixed = czbench.run(datasets="a.csv", models=model, jobs=1).rows
    assert (without.collapsed, fixed.score, fixed.unknown_words) == (1, 1, 0)


@pytest.mark.parametrize("trainable", [False, True])
def test_vectors_change_only_if_they_are_trainable(trainable):
    Path("a.vec").write_text("do 1 2\nBrna 3 1\n")
    model = czbench.make_model(f"bilstm:vectors=a.vec:units=4:epochs=1:train_vectors={trainable}")
    split, task = czbench.make_split(corpus := czbench.load_corpus("demo-ner")), corpus.task
    lexicon = model.fit(split.train, split.dev, ModelContext(task, 0)).network.body.lexicon
    import torch

    found = lexicon.eval()(torch.tensor(lexicon.encode(["do"])[0]))[0]
    assert np.allclose(found.detach(), lexicon._vector("do")) != trainable


@pytest.mark.parametrize("words", [1, 2, 2000])
def test_whitening_removes_what_all_vectors_share(words):
    rng = np.random.default_rng(0)
    table = (rng.normal(size=(words, 8)) @ (np.eye(8) + 0.5) + 1).astype(np.float32)
    white = Whitening.of(table)(table * 7)
    assert np.allclose(white.mean(axis=0), 0, atol=1e-4)
    assert words < 8 or np.allclose(np.cov(white.T), np.eye(8), atol=0.06)


def test_the_study_gives_the_papers_tables():
    model = "bilstm:corpus=train:min_count=1:epochs=1:units=4:buckets=99:dimensions=4,8"
    model += ":vector_epochs=1:corpus_share=0.5,1:window=5:lowercase=true:remove_stop_words=false"
    outcome = czbench.run("darena-vectors", datasets="demo-ner", models=model, folds=[0], jobs=1)
    tables = {table.title.partition(":")[0]: table for table in outcome.tables}
    assert (outcome.failures, list(tables)) == (
        [],
        [*(f"Table {n}" for n in (2, 3, 4, 5)), "Section 4.4", "Table 6", "Table 7"],
    )
    assert tables["Table 3"].header == ["Options", "corpus_share=0.5", "corpus_share=1"]
    assert [line[0] for line in tables["Table 3"].body] == ["dimensions=4", "dimensions=8"]
    assert [line[0] for line in tables["Table 7"].body] == list("GIOPT")
    assert "Table 3: dimensions" in outcome.page.read_text("utf-8")
    assert all("unknown_words" in run.details for run in stored())
