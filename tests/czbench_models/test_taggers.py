import json
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import czbench
import tiny
from czbench_models.encoders.tokenizer import Tokenizer
from czbench_models.training.inputs import Windows
from czbench_models.training.objectives import IGNORED
from support import MBERT, MINILM, stored


@given(
    st.lists(st.lists(st.integers(1, 9), max_size=30), min_size=1, max_size=3), st.integers(3, 16)
)
def test_every_word_is_tagged_once_at_its_first_token(sizes, room):
    sentences = [[[1000 + at] + [5] * (size - 1) for at, size in enumerate(one)] for one in sizes]
    windows = Windows(sentences, room, ([1], [2]))
    assert all(len(ids) <= room and ids[0] == 1 and ids[-1] == 2 for ids in windows.texts)
    wanted = [list(range(1000, 1000 + len(one))) for one in sizes]
    assert [list(one) for one in windows.gather([ids.numpy() for ids in windows.texts])] == wanted
    for ids, tags in zip(windows.texts, windows.spread(wanted), strict=True):
        assert (ids.numpy() == tags)[tags != IGNORED].all()
    assert sum((tags != IGNORED).sum() for tags in windows.spread(wanted)) == sum(map(len, sizes))


@pytest.mark.parametrize("checkpoint", [MBERT, MINILM, None])
def test_words_become_the_tokens_of_the_sentence_and_none_vanishes(checkpoint, hub):
    folder = hub(checkpoint) if checkpoint else tiny.like_robeczech(Path("tiny").absolute())
    tokenizer = Tokenizer(czbench.make_model(f"encoder:checkpoint={folder}"))
    text = "Žluťoučký kůň [PAD] , 3"
    assert torch.equal(tokenizer.windows([text]).texts[0], tokenizer.encode([f" {text}"])[0][0])
    windows = tokenizer.windows(["a \xad b"])
    (firsts,) = windows.gather([np.arange(len(windows.texts[0]))])
    assert len(set(firsts)) == 3


def write_long_sentences():
    filler = "a\tO\nse\tO\n"
    sentences = (f"{filler * (20 + n)}Praha\tB-G\n{filler * (n % 3)}\n" for n in range(40))
    Path("long.conll").write_text("".join(sentences))


@pytest.mark.parametrize("model", ["robeczech:checkpoint=./tiny", "bilstm:units=8"])
def test_an_entity_beyond_the_token_limit_is_found(model):
    write_long_sentences(), tiny.like_robeczech("tiny")
    model += ":max_length=16:epochs=3:learning_rate=0.01"
    (row,) = czbench.run(datasets="long.conll", models=model, folds=[0], jobs=1).rows
    assert (row.score, row.truncated) == (1, 0)
    assert stored()[0].details.get("path", "packed") == "packed"


@pytest.mark.parametrize("kind", ["roberta", "electra", "modernbert"])
def test_a_saved_tagger_is_a_token_classifier(kind):
    from transformers import AutoModelForTokenClassification, AutoTokenizer

    model = f"encoder:checkpoint=./{tiny.like_robeczech('tiny', kind)}:epochs=1:precision=fp32"
    czbench.train("demo-ner", model, save="model")
    (ours,) = czbench.load_model("model").predict("Jana jela do Brna.")
    assert ours.remarks["tokens"] == ["Jana", "jela", "do", "Brna", "."]
    inputs = AutoTokenizer.from_pretrained("model")(" Jana jela do Brna .", return_tensors="pt")
    theirs = AutoModelForTokenClassification.from_pretrained("model")(**inputs).logits.softmax(-1)
    firsts = [inputs.word_ids().index(word) for word in range(5)]
    assert theirs[0, firsts].amax(-1).tolist() == pytest.approx(ours.scores["tags"], abs=1e-4)


def test_predict_gives_tokens_tags_and_entities(cli):
    czbench.train("demo-ner", "majority", save="model")
    Path("new.txt").write_text("Jedu do Brna.\n\n")
    first, blank = map(
        json.loads, cli("predict", "model", "new.txt", "--format", "jsonl").out.splitlines()
    )
    assert (first["predicted"], first["entities"]) == (["O", "O", "B-G", "O"], ["G: Brna"])
    assert blank["tokens"] == blank["predicted"] == []
    assert "Jedu do Brna.,O|O|B-G|O," in cli("predict", "model", "new.txt").out


def test_a_bilstm_tags_better_than_a_list_of_words(cnec):
    models = ["bilstm:units=48:dimensions=48:epochs=4", "majority"]
    own, floor = czbench.run(datasets=cnec, models=models, jobs=1).rows
    assert own.dev_score > floor.dev_score > 0.3
    assert own.unknown_words == 3211
