"""The examples in the docs work as written."""

import csv
import re
import runpy
import shlex
import textwrap
from pathlib import Path

import pytest

import czbench
import tiny
from czbench_models.encoders import checkpoint
from support import ROOT, facebook_files, write_files

PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").glob("*.md"))]
# These need a service, and have tests of their own against one on loopback.
ONLY_PARSED = "rebuild-contracts", "my-contracts", "hub:path"
QUICK_STUDIES = "demo", "advise"


def blocks(page):
    found = re.findall(r"```(\w+)\n(.*?) *```", page.read_text("utf-8"), re.DOTALL)
    return [(language, textwrap.dedent(text)) for language, text in found]


@pytest.fixture
def surroundings(monkeypatch, tmp_path, real_data, tagger):
    """The files that the docs speak of, with small stand-ins for corpora and checkpoints."""
    demo = czbench.load_corpus("demo")
    rows = zip(demo.documents.texts, demo.task.named(demo.documents.labels), strict=True)
    with open("reviews.csv", "w", encoding="utf-8", newline="") as file:
        lines = [(text[:9], text, label) for text, label in rows][::5]
        csv.writer(file, delimiter=";").writerows([("titulek", "recenze", "hodnocení"), *lines])
    Path("new.csv").write_text("recenze\nSkvělé\n", "utf-8")
    Path("corpus.txt").write_text("\n".join(demo.documents.texts), "utf-8")
    Path("cs.vec").write_text("2 2\nPraha 0 1\nBrno 1 0\n")
    Path("sentences.conll").symlink_to(ROOT / "plugins/czbench_datasets/data/demo-ner.conll")
    for part, name in enumerate(["train", "dev", "test"]):
        sentences = Path("sentences.conll").read_text("utf-8").split("\n\n")[part::12]
        write_files("data/cnec", {f"{name}.conll": "\n\n".join(sentences)})
    Path("slurm.toml").write_text('system = "slurm"')
    Path("my_metric.py").write_text(METRIC)
    Path("czech.tagger").symlink_to(tagger)
    Path("ctdc.tgz").symlink_to(next(real_data("ctdc-sample").iterdir()))
    write_files("data/facebook", facebook_files())
    monkeypatch.setenv("CZBENCH_DATA", str(tmp_path / "data"))
    stand_in = tiny.like_robeczech(tmp_path / "stand-in")
    monkeypatch.setattr(checkpoint, "_commit", lambda *_: "0" * 40)
    monkeypatch.setattr(checkpoint, "_download", lambda *_: stand_in)


METRIC = """
import datasets
import evaluate
class Count(evaluate.Metric):
    def _info(self):
        kinds = dict.fromkeys(["predictions", "references"], datasets.Value("int32"))
        return evaluate.MetricInfo("", "", datasets.Features(kinds))
    def _compute(self, predictions, references):
        return {"count": len(predictions)}
"""


class Reader:
    """Follows a page from top to bottom."""

    def __init__(self, cli, capsys):
        self.cli, self.capsys, self.plugins, self.steps = cli, capsys, [], 0

    def sh(self, text):
        for line in text.splitlines():
            program, *words = shlex.split(line, comments=True) or [""]
            if program == "pip" and "-e" in words:
                self.plugins = ["--plugin", next(Path(words[-1]).glob("*/__init__.py"))]
            if program == "czbench":
                self.command(words, 1 if "exits with 1" in line else 0)

    def command(self, words, status):
        if any(mark in word for word in words for mark in ONLY_PARSED):
            words = [*words, "--help"]
        elif words[0] == "run":
            long_study = not words[1].startswith("-") and words[1] not in QUICK_STUDIES
            words = [*words, "--jobs", "1", *["--dry-run"] * long_study]
            words += ["--folds", "0"] * (not {"--folds", "leaderboard", "advise"} & {*words})
        elif words[0] in ("report", "compare", "verify", "check") and not Path(words[1]).exists():
            for out in "results", "baseline":
                czbench.run(datasets="demo", models=["svm", "maxent"], folds=[0], out=out)
        ran = self.cli(*words, *self.plugins)
        assert ran.status == status, f"{words}: {ran.out}{ran.err}"
        self.steps += 1

    def python(self, text):
        if "register_models" in text:
            Path("mine.py").write_text(text, "utf-8")
        elif text.startswith("class "):
            old = Path("mine.py").read_text("utf-8")
            new = re.sub(rf"(?s){re.escape(text.split('(')[0])}\(.*?\n\n\n", f"{text}\n\n", old)
            Path("mine.py").write_text(new, "utf-8")
        else:
            self.capsys.readouterr()
            exec(text, {})
            printed = self.capsys.readouterr().out.splitlines()
            assert all(line in printed for line in re.findall(r"(?m)^# (.*)", text))
            self.steps += 1

    def toml(self, text):
        if "[[grid]]" in text:
            Path("study.toml").write_text(text, "utf-8")
            assert czbench.plan_runs("study.toml")
        elif text.startswith("system"):
            Path("queue.toml").write_text(text, "utf-8")
            assert "#SBATCH" in czbench.job_script("queue.toml")


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if "```sh" in page.read_text("utf-8")],
    ids=lambda page: page.name,
)
def test_the_examples_run(page, cli, capsys, surroundings):
    reader = Reader(cli, capsys)
    if page.name == "ci.md":  # which is for a reader who has a model
        reader.sh("czbench new model my-model\npip install -e czbench-my-model")
    for language, text in blocks(page):
        getattr(reader, language, lambda _: None)(text)
    assert reader.steps


def test_the_text_example(capsys):
    exec(source := blocks(ROOT / "docs" / "text.md")[0][1], {})
    assert capsys.readouterr().out.splitlines() == re.findall("# (.*)", source)


def test_the_option_reference_is_current():
    tool = runpy.run_path(str(ROOT / "tools" / "write_options.py"))
    assert tool["PAGE"].read_text("utf-8") == tool["page"](), "run tools/write_options.py"


@pytest.mark.parametrize(
    "page", [*PAGES, ROOT / "leaderboard" / "README.md"], ids=lambda page: page.name
)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)", page.read_text("utf-8")):
        target = page.parent / (file or page.name)
        assert target.exists()
        if anchor:
            titles = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))
            assert anchor in {re.sub(r"[^\w -]", "", t.lower()).replace(" ", "-") for t in titles}
