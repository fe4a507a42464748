import csv
import io
import json
import shutil
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

import czbench
import tiny
from czbench import InputError
from czbench.store.folder import ResultFolder
from support import MINILM, stored

TEXTS = ["Skvělá práce, díky!", "Xylofon žbluňkl Ďábelsky [PAD] 😀", "", "slovo " * 700]


def matrix(predictions):
    return np.array([list(one.scores.values()) for one in predictions])


def assert_predicts_as_its_run(dataset, model, steps=(), remove=()):
    czbench.run(datasets=dataset, models=model, perturbations=steps, folds=[0], jobs=1)
    czbench.train(dataset, model, perturbations=steps, fold=0, save="first")
    for path in remove:
        shutil.rmtree(path)
    Path("first").rename("moved")
    corpus, (run,) = czbench.load_corpus(dataset), stored()
    test = czbench.make_split(corpus).test
    fields = [{name: one[at] for name, one in test.fields.items()} for at in range(len(test))]
    texts = map(str.split, test.texts) if corpus.task.name == "tagging" else test.texts
    found = czbench.load_model("moved").predict(zip(texts, fields, strict=True))
    scores = ResultFolder("results").scores(run)
    if corpus.task.name == "tagging":
        assert np.allclose(
            [p for one in found for p in one.scores["tags"]], scores.max(1), atol=1e-4
        )
    else:
        assert np.allclose(matrix(found), scores, atol=1e-4)
    assert [one.label for one in found] == corpus.task.named(
        corpus.task.restore(run.test.predicted)
    )
    assert {path.suffix for path in Path("moved").rglob("*.*")}.isdisjoint({".bin", ".pkl", ".pt"})
    assert str(Path.cwd()) not in Path("moved/czbench.json").read_text("utf-8")


@pytest.mark.parametrize(
    ("dataset", "model"),
    [
        ("demo", "svm:select=chi2:lemmas=simplemma"),
        ("demo", "self-train:base=[maxent]:folds=2"),
        ("demo", "keywords"),
        ("demo", "cnn:vectors=glove:corpus=train:dimensions=8:kernels=4:epochs=1"),
        ("demo-ner", "bilstm:vectors=fasttext:corpus=train:buckets=999:units=8:epochs=2"),
        ("demo-news", "naive-bayes"),
        ("demo-news", "svm:strategy=merged"),
        ("demo-news", "mlp:hidden=[16]:epochs=2"),
    ],
)
def test_a_saved_model_predicts_as_its_run_did(dataset, model):
    assert_predicts_as_its_run(dataset, model)


@pytest.mark.parametrize(
    "steps",
    [
        ["text-part:part=tail:tokens=60:prefix=subject"],
        ["text-part:part=windows:windows=2"],
        [
            "lowercase:on=both",
            "text-part:part=windows:tokens=30:windows=3",
            "subsample:fraction=0.8",
        ],
    ],
)
def test_the_text_part_is_applied_as_in_training(steps):
    assert_predicts_as_its_run("demo-contracts", "svm:lowercase=false", steps)


def test_its_tagger_keywords_and_tokenizer_travel_with_it(tagger):
    (own := Path("own").absolute()).mkdir()
    shutil.copy(tagger, own / "a.tagger")
    (own / "words.txt").write_text("vozidlo\nlicence\n", "utf-8")
    part = f"text-part:part=windows:tokens=60:tagger={own}/a.tagger:keywords={own}/words.txt"
    part += f":tokenizer=[czert:checkpoint={tiny.like_czert(own / 'bert')}]"
    model = f"svm:lemmas=morphodita:tagger={own}/a.tagger"
    assert_predicts_as_its_run("demo-contracts", model, [part], remove=[own])


@pytest.mark.parametrize("model", ["frozen:lowercase=false", "czert:epochs=1:head=cnn"])
def test_a_checkpoint_of_pickled_weights_is_saved_without_them(model):
    folder = tiny.like_czert(Path("bert").absolute())
    assert_predicts_as_its_run("demo", f"{model}:checkpoint={folder}", remove=[folder])


def assert_same_in_the_pipeline(dataset, model):
    from transformers import pipeline

    czbench.train(dataset, model, save="model", perturbations="subsample:fraction=0.3")
    theirs = pipeline("text-classification", "model", top_k=None)(TEXTS, truncation=True)
    for ours, other in zip(czbench.load_model("model").predict(TEXTS), theirs, strict=True):
        assert {one["label"]: one["score"] for one in other} == pytest.approx(ours.scores, abs=2e-4)


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("czert", tiny.like_czert),
        ("czert-a", tiny.like_czert_a),
        ("robeczech", tiny.like_robeczech),
        ("encoder", tiny.like_mdeberta),
        ("encoder", lambda folder: tiny.like_robeczech(folder, "electra")),
        ("encoder", lambda folder: tiny.like_robeczech(folder, "modernbert")),
    ],
)
def test_transformers_pipeline_gives_the_same_answers(name, make):
    options = "epochs=1:learning_rate=0.01:precision=fp32"
    assert_same_in_the_pipeline("demo", f"{name}:checkpoint=./{make('tiny')}:{options}")


def test_a_real_multi_label_encoder_in_the_pipeline(hub):
    hub(MINILM)
    options = "epochs=1:max_length=24:train_embeddings=true:precision=fp32"
    assert_same_in_the_pipeline("demo-news", f"minilm:{options}")


@pytest.fixture
def saved():
    czbench.train("demo", "svm", save="model")


def test_predict_keeps_the_inputs_columns(saved, cli):
    text = 'Přehled\nČíslo;Recenze;predicted\n-5;"=Skvělé,\ndíky";x\n\n7;;y\n'
    Path("new.csv").write_bytes(text.encode("cp1250"))
    ran = cli("predict", "model", "new.csv")
    first, second = csv.DictReader(io.StringIO(ran.out))
    assert list(first.values())[:4] == ["-5", "'=Skvělé,\ndíky", "x", "positive"]
    assert (second["Číslo"], list(second)[-1]) == ("7", "score_positive")
    assert "2 rows were labelled. Not labelled: above the header 1, empty 1" in ran.err
    assert cli("predict", "model", "new.csv", "-o", "out.jsonl").status == 0
    line = json.loads(Path("out.jsonl").read_text("utf-8").split("\n")[0])
    assert (line["Recenze"], line["new_predicted"]) == ("=Skvělé,\ndíky", "positive")


def test_each_line_of_a_text_file_gets_one_prediction(saved, cli):
    Path("new.txt").write_text('"Hrůza, děs\n\nano', "utf-8")
    lines = cli("predict", "model", "new.txt", "--format", "jsonl").out.splitlines()
    assert [json.loads(line)["text"] for line in lines] == ['"Hrůza, děs', "", "ano"]


def test_memory_stays_flat_and_no_text_is_left_behind(saved, monkeypatch):
    monkeypatch.setattr("czbench.saved.model._TEXTS_PER_BATCH", 200)
    monkeypatch.setattr("czbench.data.streams._SAMPLE", 4096)
    model, peaks = czbench.load_model("model"), []
    for rows in 1500, 1500, 12_000:
        Path("new.csv").write_text("text\n" + "".join(f"věta {n}\n" for n in range(rows)), "utf-8")
        tracemalloc.start()
        assert czbench.predict(model, "new.csv", "out.csv").rows == rows
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.3 * peaks[1]
    assert not Path("cache").exists()


def test_bad_input_loses_nothing(saved, cli):
    Path("out.csv").write_text("earlier")
    Path("new.csv").write_text("text,a\n" + "věta,1\n" * 5000 + "a,b,c\n", "utf-8")
    assert "Line 5002" in cli("predict", "model", "new.csv", "-o", "out.csv").err
    assert Path("out.csv").read_text() == "earlier"
    assert "is the input" in cli("predict", "model", "new.csv", "-o", "new.csv").err
    assert "lies in it" in cli("predict", "model", ".", "-o", "out.csv").err
    Path("new.jsonl").write_text('{"text": "a"}\n{"jiný": "b"}', "utf-8")
    assert (
        "1 rows were labelled. Not labelled: with no 'text' 1"
        in cli("predict", "model", "new.jsonl").err
    )
    assert "is not empty" in cli("train", "-d", "demo", "-m", "svm", "--save", "model").err
    assert "is a sweep" in cli("train", "-d", "demo", "-m", "svm:c=0.1,1", "--save", "b").err


def test_a_column_that_the_text_part_needs_is_named(cli):
    czbench.train("demo-contracts", "svm", perturbations="text-part:prefix=subject", save="model")
    Path("new.csv").write_text("text\nsmlouva\n")
    assert "reads the column 'subject'" in cli("predict", "model", "new.csv").err


def test_train_says_which_rows_it_used_and_what_it_inherits(cli, facebook):
    ran = cli("train", "-d", "facebook", "-m", "svm", "--save", "model")
    with Path("model/rows.csv").open(encoding="utf-8-sig") as file:
        uses = [line["use"] for line in csv.DictReader(file)]
    assert (len(uses), set(uses)) == (9752, {"train", "dev"})
    assert f"{uses.count('train'):,} rows trained on" in ran.out
    assert "248 rows not used: bipolar" in ran.out
    assert "NOT FOR COMMERCIAL USE, as it inherits: facebook (CC BY-NC-SA 3.0)" in ran.out


def test_a_given_test_set_is_held_out_and_a_checkpoints_licence_is_found():
    Path(tiny.like_robeczech("tiny"), "README.md").write_text("---\nlicense: cc-by-nc-4.0\n---")
    done = czbench.train("demo-contracts", "filter-noise:base=[frozen:checkpoint=./tiny]", save="m")
    assert (done.rows, list(done.scores)) == ({"train": 42, "dev": 12, "test": 18}, ["dev", "test"])
    assert done.non_commercial == {"tiny": "cc-by-nc-4.0"}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda about: about.update(format=2), "newer czbench"),
        (
            lambda about: about["model"]["plugin"].update(name="gone"),
            "plugin that is not installed",
        ),
        (lambda about: about["model"]["plugin"]["files"].update(tagger="../a"), "outside itself"),
        (lambda about: Path("model/czbench.safetensors").write_bytes(b"cut"), "is damaged"),
    ],
)
def test_a_model_that_cannot_be_used_says_why(saved, change, message):
    about = json.loads((file := Path("model/czbench.json")).read_text("utf-8"))
    change(about)
    file.write_text(json.dumps(about))
    with pytest.raises(InputError, match=message):
        czbench.load_model("model")


def test_a_models_own_code_runs_only_with_consent():
    model = f"frozen:checkpoint=./{tiny.like_robeczech('tiny')}:trust_remote_code=true"
    czbench.train("demo", model, save="model")
    with pytest.raises(InputError, match="--trust-code"):
        czbench.load_model("model")
    assert len(czbench.load_model("model", trust_code=True).predict("ano")) == 1
