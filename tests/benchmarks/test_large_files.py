"""A user's file of a million rows, beside one of a hundred thousand."""

import csv
import random
import subprocess
import sys
import time
from contextlib import suppress

import psutil

import czbench


def write_posts(name, rows):
    """Each is 4 to 16 words drawn from the real posts of its class."""
    corpus, draw, words = czbench.load_corpus("facebook"), random.Random(0), {}
    labels = corpus.task.named(corpus.documents.labels)
    for text, label in zip(corpus.documents.texts, labels, strict=True):
        words.setdefault(label, []).extend(text.split())
    with open(name, "w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerow(["text", "label"])
        csv.writer(file).writerows(
            (" ".join(draw.choices(words[label], k=draw.randint(4, 16))), label)
            for label in draw.choices(labels, k=rows)
        )


def cost(*words):
    """Seconds, and the peak gigabytes of the command with its workers."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen([sys.executable, "-m", "czbench", *words], stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(one.memory_info().rss for one in family))
        time.sleep(0.1)
    assert process.returncode == 0
    return time.perf_counter() - start, peak / 1e9


def test_a_million_rows(benchmark, record, facebook):
    def both():
        for rows in 100_000, 1_000_000:
            write_posts(name := f"{rows}.csv", rows)
            yield cost("run", "-d", name, "-m", "svm")

    small, large = benchmark.pedantic(lambda: list(both()))
    record("100,000", seconds=small[0], gigabytes=small[1])
    record("1,000,000", seconds=large[0], gigabytes=large[1])
    record("ratio", time=large[0] / small[0], memory=large[1] / small[1])
