"""Word vectors from ten million words of novels and acts."""

import subprocess
import sys
import time

import pytest

OURS = """
import sys, czbench
from czbench_models.vectors.cache import vectors_for
model, task = czbench.make_model(sys.argv[1]), czbench.load_corpus("demo").task
vectors_for(model, [], czbench.ModelContext(task, 0))
"""
# From the same files to saved vectors, in gensim's fastest mode.
BARE = """
import gzip, json, re, sys, gensim
kind, novels, acts = sys.argv[1:]
acts = (line for act in gzip.open(acts, "rt") for line in json.loads(act)["text"].split("\\n"))
with open("words.txt", "w") as file:
    for source in gzip.open(novels, "rt"), acts:
        lines = (re.findall(r"\\w+", line) for line in source)
        file.writelines(" ".join(words) + "\\n" for words in lines if words)
settings = dict(corpus_file="words.txt", sg=1, epochs=1, workers=1)
if kind == "fasttext":
    gensim.models.FastText(**settings, bucket=500_000).wv.save("vectors")
else:
    gensim.models.Word2Vec(**settings).wv.save("vectors")
"""


@pytest.fixture
def files(real_data):
    return [str(real_data(name)) for name in ("text/novels.txt.gz", "laws/laws.jsonl.gz")]


def cost(script, *words):
    peak = "\nimport resource; print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)"
    start = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-c", script + peak, *words], check=True, capture_output=True
    )
    return time.perf_counter() - start, int(done.stdout) * 1024 / 1e9


@pytest.mark.parametrize("kind", ["word2vec", "fasttext"])
def test_beside_bare_gensim(benchmark, record, files, kind):
    """One epoch, where czbench's own work weighs most."""
    spec = f"bilstm:vectors={kind}:vector_epochs=1:corpus=[{','.join(files)}]"
    (ours, _), (bare, _) = benchmark.pedantic(cost, (OURS, spec)), cost(BARE, kind, *files)
    record(seconds=ours, gensim=bare, ratio=ours / bare)


def test_glove(benchmark, record, files):
    spec = f"bilstm:vectors=glove:corpus=[{','.join(files)}]"
    seconds, gigabytes = benchmark.pedantic(cost, (OURS, spec))
    record(seconds=seconds, gigabytes=gigabytes)
