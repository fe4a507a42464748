"""Every command and its Python call, on a small file and on one ten times Facebook's size."""

import csv
import gzip
import json
import random
import subprocess
import sys
import time

import pytest

import czbench

MODELS = ["svm", "naive-bayes"]
STUDY = {"datasets": "acts.csv", "models": MODELS}
RUN = "run -d acts.csv -m svm -m naive-bayes"
# In this order, since each works on what the earlier ones left.
STEPS = [
    ("data stats acts.csv", lambda: czbench.corpus_stats("acts.csv")),
    (f"{RUN} --dry-run", lambda: czbench.plan_runs(**STUDY, out="own")),
    (RUN, lambda: czbench.run(**STUDY, out="own")),
    (f"{RUN} --out results", lambda: czbench.run(**STUDY, out="own")),
    ("report", czbench.report),
    ("report --output page.html", lambda: czbench.report(output="page.html")),
    ("compare results svm naive-bayes", lambda: czbench.compare("results", *MODELS)),
    ("errors", czbench.find_errors),
    ("verify", czbench.verify),
    ("check results --baseline own", lambda: czbench.check("results", "own")),
    ("train -d acts.csv -m svm --save a", lambda: czbench.train("acts.csv", "svm", save="b")),
    ("predict a acts.csv -o a.csv", lambda: czbench.predict("b", "acts.csv", "b.csv")),
]


def seconds(call, *arguments):
    start = time.perf_counter()
    call(*arguments)
    return time.perf_counter() - start


def command(words):
    subprocess.run(
        [sys.executable, "-m", "czbench", *words.split()], check=True, capture_output=True
    )


def write_paragraphs(acts, rows):
    """Each with the rank of its act."""
    with gzip.open(acts, "rt", encoding="utf-8") as file:
        found = {
            line: act["rank"]
            for act in map(json.loads, file)
            for line in act["text"].split("\n")
            if 30 < len(line) < 300
        }
    with open("acts.csv", "w", encoding="utf-8", newline="") as file:
        chosen = random.Random(0).sample(sorted(found.items()), rows)
        csv.writer(file).writerows([("text", "label"), *chosen])


@pytest.mark.parametrize("rows", [1000, 100_000])
def test_every_command(benchmark, record, real_data, rows):
    write_paragraphs(real_data("laws/laws.jsonl.gz"), rows)

    def all_steps():
        for words, call in STEPS:
            record(words, command=seconds(command, words), python=seconds(call))

    benchmark.pedantic(all_steps)


def test_commands_that_read_no_data(benchmark, record):
    steps = {
        "new model a": lambda: czbench.new_plugin("model", "b"),
        "test-plugin svm": lambda: list(czbench.check_plugin("svm")),
    }
    for words, call in steps.items():
        record(words, command=seconds(command, words), python=seconds(call))
    benchmark.pedantic(command, ("new model c",))


@pytest.mark.parametrize(
    "grid",
    [
        "-m majority --seeds 2000",
        "-m majority -p subsample:per_class=" + ",".join(map(str, range(3, 2003))),
    ],
    ids=["one-row", "2000-rows"],
)
def test_10000_runs(benchmark, record, grid):
    """`majority` takes no time, so all of it is planning, scheduling, scoring and storing."""
    words = f"run -d demo {grid} --jobs 2"
    planning = seconds(command, f"{words} --dry-run")
    whole = benchmark.pedantic(seconds, (command, words))
    record("ms a run", plan=planning / 10, whole=whole / 10, repeat=seconds(command, words) / 10)
