"""Small datasets that ship with the package."""

from collections.abc import Iterator

import czbench
from czbench import Dataset, Example
from czbench_datasets.shipped import DATA, table


class DemoData(Dataset):
    licence = "MIT"
    folds = 5
    notice = "Model-written and model-labelled demo data: not for the leaderboard."


class Demo(DemoData):
    """600 model-written, model-labelled Czech posts in three sentiment classes."""

    name = "demo"

    def read(self) -> Iterator[Example]:
        return (Example(text, label) for label, text in table("demo.tsv"))


class DemoNews(DemoData):
    """200 model-written, model-labelled Czech news items, each on one to three of eight topics."""

    name = "demo-news"
    tasks = ("multi-label",)
    metric = "micro-f1"

    def read(self) -> Iterator[Example]:
        return (Example(text, labels.split(",")) for labels, text in table("demo-news.tsv"))


class DemoNer(DemoData):
    """240 model-written, model-labelled Czech sentences with named entities of five types."""

    name = "demo-ner"
    tasks = ("tagging",)

    def read(self) -> Iterator[Example]:
        return czbench.read_sentences(czbench.Stream.of(DATA / "demo-ner.conll"))
