"""What every model must do."""

import tempfile
from functools import cached_property
from pathlib import Path
from unittest import SkipTest

import numpy as np

from czbench.contributing.samples import CLASSES, content, marker
from czbench.contributing.trial import Trial, require
from czbench.data.documents import Documents, Rows, Scores, Split
from czbench.execute.context import ModelContext
from czbench.execute.sharing import SharedCache
from czbench.plugins.contracts import Model, Predictor
from czbench.saved.plugins import pack, unpack
from czbench.saved.state import Arrays


class ModelTrial(Trial[Model]):
    contract = Model
    checks = (
        "repeatable",
        "order-independent",
        "aligned",
        "extreme-texts",
        "labels-untouched",
        "no-leaks",
        "saves",
        "light-import",
    )

    @cached_property
    def _cache(self) -> SharedCache:
        self.plugin.prepare()
        return {}

    def _context(self) -> ModelContext:
        task = self.samples.task
        rule, metric = self.plugin.rule(), task.metrics[0]
        return ModelContext(task, 7, metric=metric, rule=rule, cache=self._cache)

    def _fit(self, split: Split) -> tuple[Predictor, ModelContext]:
        context = self._context()
        return context.fit(self.plugin, split.train, split.dev), context

    def _scores(self, predictor: Predictor, documents: Documents) -> Scores:
        return self.samples.task.scores_of(predictor, documents)

    def _best_classes(self, predictor: Predictor, documents: Documents) -> Rows:
        scores = self.samples.task.by_class(self._scores(predictor, documents))
        return np.asarray(scores.argmax(axis=1))

    @cached_property
    def _usual(self) -> tuple[Split, Predictor, ModelContext]:
        return (split := self.samples.split()), *self._fit(split)

    @cached_property
    def _lopsided(self) -> list[tuple[int, Predictor]]:
        """Mostly of one class, so that even a model that only counts labels must name it."""
        mixes = (2, 2, 2, 2, 2, 1), (0, 0, 0, 0, 0, 1)
        return [(mix[0], self._fit(self.samples.split(mix))[0]) for mix in mixes]

    def _alike(self, one: Scores, other: Scores) -> bool:
        narrow = self._usual[2].details.get("precision") in ("bf16", "fp16")
        flat, room = self.samples.task.flat, 0.05 if narrow else 1e-4
        return bool(np.allclose(flat(one), flat(other), rtol=room, atol=room))

    def usual_scores(self) -> Scores:
        split, predictor, _ = self._usual
        return self._scores(predictor, split.test)

    def repeatable(self) -> None:
        _ = self._lopsided  # earlier runs must leave no trace
        flat = self.samples.task.flat
        here, there = self.usual_scores(), self.elsewhere(ModelTrial.usual_scores)
        require(
            np.allclose(flat(here), flat(there), rtol=1e-5, atol=1e-6),
            "with the same seed, it scores differently in another process. Seed all randomness "
            "from context.seed, and depend on no set's order, hash() or earlier run",
        )

    def order_independent(self) -> None:
        split, predictor, _ = self._usual
        scores, rows = self.usual_scores(), np.arange(len(split.test))
        for chosen in rows[::-1], rows[3::3], rows[:1], rows[-1:]:
            require(
                self._alike(self._scores(predictor, split.test.take(chosen)), scores[chosen]),
                "a text's scores depend on which other texts are predicted with it",
            )

    def aligned(self) -> None:
        for own, predictor in self._lopsided:
            best = self._best_classes(predictor, self.samples.documents([own] * 10, 300))
            require(
                (best == own).mean() >= 0.7,
                f"trained mostly on '{CLASSES[own]}', it does not score that column highest for "
                "such texts. Columns follow context.task.classes, also where train lacks a class",
            )

    def extreme_texts(self) -> None:
        predictor, _ = self._fit(split := self.samples.extreme())
        self._scores(predictor, split.test)
        self._scores(predictor, split.test.take(np.arange(1)))

    def labels_untouched(self) -> None:
        self.usual_scores()
        require(
            content(self.samples.task, self._usual[0])
            == content(self.samples.task, self.samples.split()),
            "it changed the documents or labels that it was given",
        )

    def no_leaks(self) -> None:
        classes = np.random.RandomState(0).permutation(np.resize([0, 1, 2], 24)).repeat(4)
        texts = [" ".join([marker(1000 + at // 4)] * 3) for at in range(len(classes))]
        dev, usual = self.samples.labelled(texts, classes.tolist(), 1000), self.samples.split()
        predictor, _ = self._fit(Split(usual.train, dev, usual.test))
        require(
            (self._best_classes(predictor, dev.unlabelled()) == classes).mean() < 0.8,
            "it knows labels that only dev could have taught it. Dev may only select",
        )

    def saves(self) -> None:
        if type(self.plugin).load is Model.load:
            raise SkipTest("it has no load(), so `czbench train` cannot save it")
        (split, predictor, _), arrays = self._usual, Arrays()
        with tempfile.TemporaryDirectory() as place:
            packed = pack(self.plugin, folder := Path(place), folder)
            state = arrays.put(predictor.save(folder))
            arrays.write(folder)
            plugin, context = unpack(Model, packed, folder, self.registry, True), self._context()
            context.cache, context.remembers = {}, False
            copy = context.load(plugin, Arrays(folder).get(state), folder)
            require(
                self._alike(self._scores(copy, split.test), self.usual_scores()),
                "once it is saved and loaded, it scores differently",
            )
