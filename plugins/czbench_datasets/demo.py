"""Small datasets that ship with the package."""

from collections.abc import Iterator
from pathlib import Path

from czbench import Dataset, Example

_DATA = Path(__file__).parent / "data"


class Demo(Dataset):
    """600 model-written, model-labelled Czech posts in three sentiment classes."""

    name = "demo"
    licence = "MIT"
    folds = 5
    notice = "Model-written and model-labelled demo data: not for the leaderboard."

    def read(self) -> Iterator[Example]:
        with (_DATA / "demo.tsv").open(encoding="utf-8") as lines:
            next(lines)
            for line in lines:
                label, _, text = line.partition("\t")
                yield Example(text, label)
