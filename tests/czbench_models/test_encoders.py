import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch

import czbench
import tiny
from czbench import InputError
from czbench_models.encoders import finetune
from czbench_models.encoders.plugin import Encoder
from czbench_models.encoders.presets import Czert, MBert, MiniLm, RobeCzech, Xlmr
from support import stored

QUICK = {"datasets": "demo", "folds": [0]}


@pytest.mark.parametrize("kind", ["roberta", "mpnet"])
def test_a_checkpoint_folder_trains_quietly_and_repeatably(cli, kind):
    spec = f"{tiny.like_robeczech('small', kind)}:epochs=2:learning_rate=0.002:max_length=16"
    ran = cli("run", "-d", "demo", "-m", spec, "--folds", "0")
    assert ran.err.strip().startswith("1 trained")
    assert "% of texts truncated" in ran.out
    czbench.run(**QUICK, models=spec, out="again")
    (first,), (second,) = stored(), stored("again")
    assert (first.test, first.curve) == (second.test, second.curve)
    assert first.details["path"] == ("packed" if kind == "roberta" else "padded")
    assert len(first.curve) == 2


def test_new_weights_in_a_folder_make_its_runs_stale():
    request = QUICK | {"models": f"{tiny.like_robeczech('small')}:epochs=1"}
    czbench.run(**request)
    assert czbench.plan_runs(**request)[0].state == "stored"
    weights = Path("small/model.safetensors")
    weights.write_bytes(weights.read_bytes()[:-2] + b"\x01\x01")
    assert czbench.plan_runs(**request)[0].reasons == ["the checkpoint changed"]


def test_a_robeczech_like_checkpoint_loads_in_fp32_and_reads_to_its_last_position():
    options = RobeCzech(checkpoint=str(tiny.like_robeczech("small")))
    tokenizer, model, _ = finetune.load(options)
    (long, literal), cut = tokenizer.encode(["slovo " * 500, "a [PAD] b"])
    assert (len(long), cut, model.dtype) == (128, 1, torch.float32)
    assert 1 not in literal
    with pytest.raises(InputError, match="max_length=129 is more than the 128"):
        options.model_copy(update={"max_length": 129}).prepare()


def test_the_czert_preset_keeps_case_and_diacritics():
    folder = str(tiny.like_czert("small"))
    texts, _ = finetune.load(Czert(checkpoint=folder))[0].encode(["Být", "být", "byt"])
    assert len({tuple(ids.tolist()) for ids in texts}) == 3
    with pytest.raises(InputError, match=r"mangles Czech.*prilis zlutoucky"):
        Encoder(checkpoint=folder).prepare()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda: tiny.edit_config("small", num_hidden_layers=3), "lacks 16 of its encoder's"),
        (lambda: tiny.edit_config("small", vocab_size=600), "700 tokens and its model only 600"),
        (lambda: tiny.edit_config("small", hidden_size=64), "cannot be loaded"),
        (lambda: Path("small/model.safetensors").write_bytes(b"cut"), "cannot be loaded"),
        (lambda: Path("small/model.safetensors").unlink(), "has no safetensors or PyTorch"),
    ],
)
def test_a_bad_checkpoint_stops_the_command_before_any_training(cli, damage, message):
    tiny.like_robeczech("small")
    damage()
    ran = cli("run", "-d", "demo", "-m", "majority", "-m", "small")
    assert (ran.status, stored()) == (2, [])
    assert message in ran.err


def test_a_checkpoints_own_code_is_not_run():
    tiny.like_robeczech("small")
    Path("small/own.py").write_text("open('ran', 'w')")
    tiny.edit_config("small", model_type="own", auto_map={"AutoConfig": "own.Config"})
    with pytest.raises(InputError, match="cannot be loaded"):
        Encoder(checkpoint="small").prepare()
    assert not Path("ran").exists()


def test_a_checkpoint_that_cannot_be_had_gets_one_message(server):
    server.status = 404
    hub = {"HF_ENDPOINT": server.url.rpartition("/")[0], "HF_HOME": "empty"}
    command = [sys.executable, *"-m czbench run -d demo -m svm -m robeczech".split()]
    done = subprocess.run(command, env=os.environ | hub, capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n"), stored()) == (2, 1, [])
    assert "'ufal/robeczech-base' is not a folder here and could not be fetched" in done.stderr


@pytest.mark.parametrize("preset", [MBert, Xlmr, MiniLm])
def test_real_checkpoints_give_transformers_own_states(hub, preset):
    hub(preset().checkpoint)
    tokenizer, model, hardware = finetune.load(preset(device="cpu", precision="fp32"))
    texts, _ = tokenizer.encode(["Příliš žluťoučký kůň :-)", "", "Tohle se fakt nepovedlo. " * 9])
    with torch.no_grad():
        expected = torch.stack([model(ids[None]).last_hidden_state[0, 0] for ids in texts])
        network = finetune.build_network(
            model, texts[:1], classes=3, dropout=0, padding=tokenizer.padding, hardware=hardware
        )
        torch.testing.assert_close(
            network.eval().body(texts).states[:, 0], expected, atol=1e-4, rtol=1e-4
        )


def test_minilm_learns_from_80_posts_with_a_dev_set_of_nine(cli, facebook, hub):
    commit = hub(MiniLm().checkpoint).name
    ran = cli(*"run -d facebook -m minilm -p subsample:fraction=0.01 --folds 0 --json".split())
    (row,) = json.loads(ran.out)
    assert (row["n_train"], row["n_dev"], row["collapsed"]) == (79, 9, 0)
    assert row["score"] > 0.5
    assert stored()[0].identity.revision == commit
