"""Small random checkpoints with the same kinds of files as the real ones."""

import json
from pathlib import Path

import torch
import transformers as hf
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers

import czbench

SPECIAL = ["[CLS]", "[PAD]", "[SEP]", "[UNK]", "[MASK]"]
LETTERS = "aábcčdďeéěfghiíjklmnňoópqrřsštťuúůvwxyýzž"


def config(kind, **changes):
    sizes = {
        "vocab_size": 700,
        "hidden_size": 32,
        "num_hidden_layers": 2,
        "num_attention_heads": 4,
        "intermediate_size": 64,
        "max_position_embeddings": 130,
        "pad_token_id": 1,
    }
    if kind in ("albert", "electra"):
        sizes["embedding_size"] = 16
    return hf.AutoConfig.for_model(kind, **sizes | changes)


def like_czert(folder):
    """BERT with `.bin` weights and a bare `vocab.txt`."""
    (folder := Path(folder)).mkdir()
    characters = LETTERS + LETTERS.upper() + "0123456789.,!?:()[]"
    vocabulary = [*SPECIAL, *characters, *(f"##{character}" for character in characters)]
    (folder / "vocab.txt").write_text("\n".join(vocabulary), "utf-8")
    torch.manual_seed(0)
    model = hf.BertForPreTraining(config("bert"))
    model.config.save_pretrained(folder)
    torch.save(model.state_dict(), folder / "pytorch_model.bin")
    return folder


def like_robeczech(folder, kind="roberta"):
    """RoBERTa with byte-level BPE, `[CLS]`-style special tokens, pad id 1 and no pooler."""
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(
        vocab_size=700, special_tokens=SPECIAL, initial_alphabet=alphabet, show_progress=False
    )
    tokenizer.train_from_iterator(czbench.load_corpus("demo").documents.texts, trainer)
    tokenizer.post_processor = processors.RobertaProcessing(("[SEP]", 2), ("[CLS]", 0))
    names = dict(zip(["cls", "pad", "sep", "unk", "mask"], SPECIAL, strict=True))
    tokens = {f"{name}_token": token for name, token in names.items()}
    hf.PreTrainedTokenizerFast(tokenizer_object=tokenizer, **tokens).save_pretrained(folder)
    torch.manual_seed(0)
    hf.AutoModelForMaskedLM.from_config(config(kind)).half().save_pretrained(folder)
    return Path(folder)


def edit_config(folder, **changes):
    file = Path(folder, "config.json")
    file.write_text(json.dumps(json.loads(file.read_text()) | changes))
