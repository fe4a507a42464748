"""Small made-up data, on which it is known what a sound plugin does."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from czbench.data.documents import Labelled, Split
from czbench.data.tasks import Task, task_type

# The classes differ in their words and in their length, so that any way to learn can tell them.
_WORDS = {
    "jídlo": "polévka chléb sýr oběd máslo koláč",
    "počasí": "déšť vítr mráz bouřka mlha sníh",
    "sport": "gól zápas trenér branka liga hokej",
}
CLASSES = tuple(_WORDS)


def marker(number: int) -> str:
    """A word that no other document has."""
    syllables = "ba", "ke", "lo", "mu", "ni", "ro", "su", "te", "vy", "zá"
    return "".join(syllables[int(digit)] for digit in f"{number:04}")


@dataclass(frozen=True)
class Samples:
    task: Task

    @classmethod
    def of(cls, task: str) -> "Samples":
        return cls(task_type(task)(CLASSES))

    def labelled(self, texts: Sequence[str], classes: Sequence[int], first: int) -> Labelled:
        """Each document is of one class, in the form that the task gives it."""
        labels = self.task.of_one_class(classes, texts)
        return Labelled(np.arange(first, first + len(texts)), list(texts), {}, labels)

    def documents(self, classes: Sequence[int], first: int) -> Labelled:
        random = np.random.RandomState(first)
        texts = [
            " ".join([marker(at), *random.choice(_WORDS[CLASSES[own]].split(), 3 + 3 * own)])
            for at, own in enumerate(classes, first)
        ]
        return self.labelled(texts, classes, first)

    def split(self, classes: Sequence[int] = (0, 1, 2)) -> Split:
        """With the classes in these proportions."""
        train, dev, test = (
            self.documents(np.resize(classes, size).tolist(), first)
            for size, first in ((48, 0), (12, 100), (12, 200))
        )
        return Split(train, dev, test.unlabelled())

    def extreme(self) -> Split:
        """Each part starts with empty, tiny and huge texts."""
        usual, long = self.split(), 300 if self.task.name == "tagging" else 8000
        # Nothing cuts a tagged sentence short, so a huge one would take long to train on.
        extreme = "", " ", "a", "🙂", "\t?!\n", "velmi dlouhý text o ničem " * long

        def changed(part: Labelled) -> Labelled:
            texts = [*extreme, *part.texts[len(extreme) :]]
            return self.labelled(texts, np.resize([0, 1, 2], len(part)).tolist(), int(part.ids[0]))

        test = replace(usual.test, texts=[*extreme, *usual.test.texts[len(extreme) :]])
        return Split(changed(usual.train), changed(usual.dev), test)


def content(task: Task, split: Split) -> list[Any]:
    """All that a split holds, for comparing."""
    parts = split.train, split.dev, split.test
    labels = [task.store(part.labels) for part in (split.train, split.dev)]
    return [*((part.ids.tolist(), list(part.texts), dict(part.fields)) for part in parts), labels]
