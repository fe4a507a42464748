"""word2vec and fastText, through gensim."""

from pathlib import Path

from gensim.models import FastText, Word2Vec

from czbench_models.vectors.corpus import too_small
from czbench_models.vectors.options import VectorOptions
from czbench_models.vectors.table import Vectors


def train_predictive(words: Path, options: VectorOptions) -> Vectors:
    settings = {
        "vector_size": options.dimensions,
        "window": options.window,
        "min_count": options.min_count,
        "epochs": options.vector_settings()["epochs"],
        "sg": int(options.architecture == "skipgram"),
        "cbow_mean": int(options.architecture != "cbow-sum"),
        "hs": int(not options.negative),
        "negative": options.negative,
        "workers": options.vector_workers,
        "seed": 1,
    }
    if options.vectors == "fasttext":
        sizes = {"min_n": options.min_ngram, "max_n": options.max_ngram, "bucket": options.buckets}
        model = FastText(**settings, **sizes)
    else:
        model = Word2Vec(**settings)
    model.build_vocab(corpus_file=str(words))
    if len(model.wv) < 2:
        raise too_small(options)
    model.train(
        corpus_file=str(words),
        total_words=model.corpus_total_words,
        epochs=model.epochs,
    )
    return Vectors.of_gensim(model.wv)
