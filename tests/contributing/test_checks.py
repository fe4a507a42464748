import os
import signal
from pathlib import Path
from unittest import SkipTest

import pytest

import czbench
import tiny
from czbench_models.encoders.plugin import Encoder
from support import alive, facebook_files, started, wait_for, write_files

QUICK = "epochs=6:batch_size=16:learning_rate=0.01"
SMALLER = {
    "bilstm": f"units=16:dimensions=16:{QUICK}",
    "mlp": f"hidden=[32]:{QUICK}",
    "cnn": f"dimensions=8:kernels=4:hidden=[16]:{QUICK}",
}
STAND_INS = {"czert": tiny.like_czert, "czert-a": tiny.like_czert_a}


def failures(spec, **more):
    outcomes = list(czbench.check_plugin(spec, **more))
    assert len(outcomes) >= 5
    return {one.check: one.reason for one in outcomes if one.verdict != "pass"}


def names(kind):
    return [info.name for info in czbench.list_plugins(kind)]


@pytest.mark.parametrize("name", names("models"))
def test_every_built_in_model_passes(name, registry):
    options = SMALLER.get(name)
    if "checkpoint" in (model := registry.get("model", name).target).model_fields:
        options = f"checkpoint=./{STAND_INS.get(name, tiny.like_robeczech)('tiny')}"
        options += f":{QUICK}" if issubclass(model, Encoder) else ":c=1"
    assert failures(f"{name}:{options}" if options else name) == {}


@pytest.mark.parametrize(
    "spec",
    [
        *names("perturbations"),
        "typos:on=both",
        "text-part:part=random:tokens=3",
        "label-noise:rate=0.2:kind=systematic",
    ],
)
def test_every_built_in_perturbation_passes(spec):
    assert failures(spec) == {}


@pytest.mark.parametrize(
    "name", [name for name in names("datasets") if name.startswith(("demo", "file"))]
)
def test_every_dataset_that_ships_passes(name):
    assert failures(name) == {}


def test_the_real_corpora_pass(facebook, ctdc, cnec):
    assert failures("facebook") == failures(ctdc) == failures(cnec) == {}


@pytest.mark.parametrize("name", ["csfd", "mall", "facebook"])
def test_the_readers_of_other_copies_pass(name):
    reviews = {
        f"{label}.txt": "\n".join(f"{label} {n}" for n in range(20))
        for label in ("positive", "neutral", "negative")
    }
    write_files("copy", reviews | facebook_files())
    assert failures(f"{name}:path=copy") == {}


MODEL = """
from dataclasses import dataclass
@dataclass
class Counts(Predictor):
    words: dict
    def scores(self, documents):
        rows = [[self.words.get(w, [0, 0, 0]) for w in [*t.split(), ""]] for t in documents.texts]
        scores = np.array([np.sum(row, axis=0) for row in rows], dtype=float)
        {scores}
        return scores
class Mine(Model):
    name = "mine"
    def fit(self, train, dev, context):
        words, pairs = dict(), list(zip(train.texts, train.labels))
        {fit}
        for text, label in pairs:
            for word in text.split():
                words.setdefault(word, [0, 0, 0])[label] += 1
        return Counts(words)
    def load(self, state, folder, context):
        {load}
        return Counts(**state)
"""
PERTURBATION = """
class Mine(Perturbation):
    name = "mine"
    def apply(self, split, context):
        train, test, texts = split.train, split.test, list(split.test.texts)
        {apply}
        return replace(split, train=train, test=replace(test, texts=texts))
"""
DATASET = """
class Mine(Dataset):
    name = "mine"
    def read(self):
        rows = [Example(f"text {{n}}", "ab"[n % 2], "test" if n > 30 else None) for n in range(40)]
        {read}
        return rows
"""
BROKEN = [
    (MODEL, "", "", None),
    (MODEL, "fit", "words[''] = np.random.rand(3).tolist()", "repeatable"),
    (MODEL, "fit", "words[''] = [hash('a') % 997 / 997, 0, 0]", "repeatable"),
    (MODEL, "fit", "words = context.once('words', dict)", "repeatable"),
    (MODEL, "scores", "scores /= scores.max() + 1", "order-independent"),
    (MODEL, "scores", "scores = scores[:, ::-1]", "aligned"),
    (
        MODEL,
        "fit",
        "pairs = list(zip(train.texts, np.unique(train.labels, return_inverse=True)[1]))",
        "aligned",
    ),
    (MODEL, "scores", "[text.split()[0] for text in documents.texts]", "extreme-texts"),
    (MODEL, "scores", "assert max(map(len, rows)) < 512", "extreme-texts"),
    (MODEL, "fit", "dev.labels.sort()", "labels-untouched"),
    (MODEL, "fit", "pairs += zip(dev.texts, dev.labels)", "no-leaks"),
    (MODEL, "load", "state['words'].pop('gól')", "saves"),
    ("import scipy" + MODEL, "", "", "light-import"),
    (PERTURBATION, "", "", None),
    (PERTURBATION, "apply", "texts = [f'{t} {hash(t)}' for t in texts]", "repeatable"),
    (
        PERTURBATION,
        "apply",
        "texts = [f'{t} {n}' for n, t in enumerate(texts)]",
        "order-independent",
    ),
    (PERTURBATION, "apply", "train = replace(train, texts=train.texts[::-1])", "aligned"),
    (PERTURBATION, "apply", "train = replace(train, labels=train.labels[::-1])", "aligned"),
    (PERTURBATION, "apply", "texts = [t.split()[0] for t in texts]", "extreme-texts"),
    (
        PERTURBATION,
        "apply",
        "test = test.take(test.ids.argsort()[::-1]); texts = test.texts",
        "labels-untouched",
    ),
    (PERTURBATION, "apply", "train.texts[0] = ''", "labels-untouched"),
    (
        PERTURBATION,
        "apply",
        "train = replace(train, texts=[*train.texts[:-1], texts[0]])",
        "no-leaks",
    ),
    (DATASET, "", "", None),
    (DATASET, "read", "rows.sort(key=lambda row: hash(row.text))", "repeatable"),
    (DATASET, "read", "rows = [replace(r, label=r.label + str(r.split)) for r in rows]", "aligned"),
    (
        DATASET,
        "read",
        "rows = [replace(r, text=r.text * bool(r.split or r.text < 'text 13')) for r in rows]",
        "extreme-texts",
    ),
    (DATASET, "read", "rows += [replace(r, split='train') for r in rows[31:]]", "no-leaks"),
    (DATASET, "read", "rows = [replace(r, fields={'x': ord(r.label)}) for r in rows]", "no-leaks"),
]


@pytest.mark.parametrize(
    ("source", "place", "fault", "check"), BROKEN, ids=lambda v: str(v)[:24].strip()
)
def test_each_check_catches_its_fault_and_no_other(source, place, fault, check, plugin):
    places = dict.fromkeys(["scores", "fit", "load", "apply", "read"], "") | {place: fault}
    assert list(failures("mine", plugins=plugin(source.format(**places)))) == [check] * bool(check)


def test_the_command_names_the_fault_and_a_model_may_do_without_saving(cli, plugin):
    source = MODEL.format(scores="scores = -scores", fit="", load="").replace("def load", "def x")
    ran = cli("test-plugin", "mine", "--plugin", file := plugin(source))
    assert ran.status == 1
    assert "FAIL  aligned: trained mostly on" in ran.out
    assert ran.out.endswith("6 passed, 1 skipped, 1 failed.\n")
    with pytest.raises(SkipTest):
        czbench.plugin_checks("mine", plugins=file)[-2]()
    assert (
        "no load()" in cli("train", "-d", "demo", "-m", "mine", "--save", "m", "--plugin", file).err
    )
    assert "Did you mean 'svm'" in cli("test-plugin", "svn").err


SLOW_ELSEWHERE = """
import time
from pathlib import Path
class Slow(Dataset):
    name = "slow"
    def read(self):
        os.environ.setdefault("FIRST_READER", str(os.getpid()))
        if os.environ["FIRST_READER"] != str(os.getpid()):
            Path("begun").touch()
            time.sleep(600)
        return [Example(f"text {at}", str(at % 2)) for at in range(40)]
"""


@pytest.mark.parametrize("sign", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_check_leaves_no_process(plugin, sign):
    process = started("test-plugin", "slow", "--plugin", plugin(SLOW_ELSEWHERE))
    wait_for(Path("begun").exists)
    (os.kill if sign == signal.SIGKILL else os.killpg)(process.pid, sign)
    errors = process.communicate(timeout=30)[1]
    wait_for(lambda: not alive(process.pid), 10)
    assert "Traceback" not in errors
    assert process.returncode == (-sign if sign == signal.SIGKILL else 130)
