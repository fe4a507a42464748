"""What every perturbation must do."""

from dataclasses import replace
from typing import Any

import numpy as np

from czbench.contributing.samples import content, marker
from czbench.contributing.trial import Trial, require
from czbench.data.documents import Documents, Split
from czbench.execute.context import Context
from czbench.plugins.contracts import Perturbation


class PerturbationTrial(Trial[Perturbation]):
    contract = Perturbation
    checks = (
        "repeatable",
        "order-independent",
        "aligned",
        "extreme-texts",
        "labels-untouched",
        "no-leaks",
        "light-import",
    )

    def _apply(self, split: Split) -> Split:
        self.plugin.prepare()
        return self.plugin.apply(split, Context(self.samples.task, 7))

    def usual_content(self) -> list[Any]:
        return content(self.samples.task, self._apply(self.samples.split()))

    def repeatable(self) -> None:
        first, second = self.usual_content(), self.usual_content()
        require(
            first == second == self.elsewhere(PerturbationTrial.usual_content),
            "with the same seed, it gives other data the next time or in another process. Draw "
            "randomness from context.random, and depend on no set's order or hash()",
        )

    def order_independent(self) -> None:
        usual, rows = self.samples.split(), np.arange(12)
        texts = _texts(self._apply(self.samples.split()).test)
        for chosen in rows[::-1], rows[3::3]:
            alone = _texts(self._apply(replace(usual, test=usual.test.take(chosen))).test)
            require(
                alone.items() <= texts.items(),
                "what becomes of a test text depends on the other test texts. For randomness "
                "of its own, each document can use context.random(str(its id))",
            )

    def aligned(self) -> None:
        task, usual = self.samples.task, self.samples.split()
        changed, markers = self._apply(self.samples.split()), {marker(at): at for at in range(300)}
        for name in "train", "dev", "test":
            part = getattr(changed, name)
            sizes = {len(part.ids), len(part.texts), len(getattr(part, "labels", part.ids))}
            require(len(sizes) == 1, f"{name} has different numbers of ids, texts and labels")
            owners = ((at, markers.get(w, at)) for at, t in _texts(part).items() for w in t.split())
            moved = sum(at != owner for at, owner in owners)  # a typo may make one by chance
            require(moved <= len(part) / 4, f"texts of {name} have moved to other documents")
        task.check_texts(usual.test, changed.test)
        for was, now in (usual.train, changed.train), (usual.dev, changed.dev):
            task.check_labels(now)
            own = dict(zip(was.ids.tolist(), task.indicators(was.labels).tolist(), strict=True))
            pairs = zip(now.ids.tolist(), task.indicators(now.labels).tolist(), strict=True)
            require(
                self.plugin.role == "noise" or all(own.get(at, x) == x for at, x in pairs),
                'labels have changed, though its role is not "noise"',
            )

    def extreme_texts(self) -> None:
        changed = self._apply(self.samples.extreme())
        texts = (text for part in vars(changed).values() for text in part.texts)
        require(all(isinstance(text, str) for text in texts), "a text is no longer a string")
        self.samples.task.check_texts(self.samples.extreme().test, changed.test)

    def labels_untouched(self) -> None:
        task, usual = self.samples.task, self.samples.split()
        changed = self._apply(given := self.samples.split())
        require(
            np.array_equal(changed.test.ids, usual.test.ids),
            "it changed which documents are tested, so they would meet the wrong labels",
        )
        require(
            content(task, given) == content(task, usual),
            "it changed the split in place. Return a copy, with dataclasses.replace",
        )

    def no_leaks(self) -> None:
        task, usual = self.samples.task, self.samples.split()
        other = replace(usual.test, texts=[f"{marker(at)} jiný text" for at in range(500, 512)])
        one, two = self._apply(self.samples.split()), self._apply(replace(usual, test=other))
        require(
            not np.isin(usual.test.ids, [*one.train.ids, *one.dev.ids]).any()
            and not np.isin(usual.dev.ids, one.train.ids).any(),
            "it moved test or dev documents into the data that is learned from",
        )
        require(
            content(task, one) == content(task, replace(two, test=one.test)),
            "train or dev depends on the test texts",
        )


def _texts(documents: Documents) -> dict[int, str]:
    return dict(zip(documents.ids.tolist(), documents.texts, strict=True))
