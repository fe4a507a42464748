"""Wrong labels."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Literal, Self, cast

from pydantic import model_validator

import czbench
from czbench import InputError, Model, Perturbation, nearest, option
from czbench_perturbations.shares import count_of

if TYPE_CHECKING:
    from typing import Any

    from numpy.typing import NDArray

    from czbench import Context, Documents, Labelled, Split, Task, TaskName

_FOLDS = 3


class LabelNoise(Perturbation):
    """Change a share of the train and dev labels: at random, by class, or as a weak model errs."""

    name = "label-noise"
    tasks = ("single-label", "multi-label", "tagging")
    role = "noise"
    ignores_texts = True
    checked_with = {"rate": "0.3"}

    rate: float = option(cast(float, ...), "The share of labels to change.", ge=0, le=1)
    kind: Literal["uniform", "class-conditional", "systematic"] = option(
        "uniform", "The wrong label: any other, a fixed one per class, or a weak model's mistake."
    )
    flips: tuple[str, ...] = option(
        (), "Class-conditional: pairs such as neutral=negative. Default: each class to the next."
    )
    weak: Model = option(
        cast(Model, "naive-bayes:char_ngrams=0:word_ngrams=1"),
        "Systematic: the model that errs; for tagging, majority.",
    )

    @model_validator(mode="after")
    def _flips_need_their_kind(self) -> Self:
        if self.flips and self.kind != "class-conditional":
            raise ValueError("flips needs kind=class-conditional.")
        return self

    def for_task(self, task: TaskName) -> Self:
        if task == "tagging" and "weak" not in self.model_fields_set:
            return self.model_copy(update={"weak": czbench.make_model("majority")})
        return super().for_task(task)

    def check(self, task: Task, documents: Documents) -> None:
        self._partners(task)

    def revision(self) -> str | None:
        return self.weak.revision() if self.kind == "systematic" else None

    def fetch(self) -> None:
        if self.kind == "systematic":
            self.weak.fetch()

    def prepare(self) -> None:
        if self.kind == "systematic":
            self.weak.prepare()

    def apply(self, split: Split, context: Context) -> Split:
        mistakes = self._mistakes(split, context) if self.kind == "systematic" else (None, None)
        train = self._corrupt(split.train, mistakes[0], context, "train")
        return replace(
            split, train=train, dev=self._corrupt(split.dev, mistakes[1], context, "dev")
        )

    def _partners(self, task: Task) -> list[int] | None:
        if self.kind != "class-conditional":
            return None
        count = len(task.classes)
        partners = [(number + (not self.flips)) % count for number in range(count)]
        pairs = (
            {f"{a}={b}": (a, b) for a in task.classes for b in task.classes if a != b}
            if self.flips
            else {}
        )
        for flip in self.flips:
            if flip not in pairs:
                raise InputError(f"The flip '{flip}' is not two classes. {nearest(flip, pairs)}")
            old, new = map(task.classes.index, pairs[flip])
            partners[old] = new
        return partners

    def _mistakes(self, split: Split, context: Context) -> tuple[NDArray[Any], NDArray[Any]]:
        """What the weak model predicts for documents that it did not train on."""
        task, dev = context.task, split.dev
        own = czbench.ModelContext(
            task,
            context.seed,
            metric=task.usual_metric,
            rule=self.weak.rule(),
            cache=context.cache,
            version=f"{context.version} {self.weak!r}",
        )
        _, predicted = own.out_of_fold(self.weak, split.train, dev, _FOLDS)
        scores = task.scores_of(own.fit(self.weak, split.train, dev), dev.unlabelled())
        return predicted, task.decide(scores, own.tune(dev.labels, scores))

    def _corrupt(
        self, documents: Labelled, wrong: NDArray[Any] | None, context: Context, part: str
    ) -> Labelled:
        # Neither draw depends on the rate, so a higher rate adds to a lower one's mistakes.
        task, random = context.task, context.random(part)
        order = random.permutation(len(documents))
        if wrong is None:
            wrong = task.corrupt(documents.labels, random, self._partners(task))
        differs = task.differs(wrong, documents.labels)
        # With flips, the rate is a share of the classes that have one.
        among = int(differs.sum()) if self.flips else len(documents)
        changed = order[differs[order]][: count_of(self.rate, among)]
        labels = documents.labels.copy()
        labels[changed] = wrong[changed]
        context.note(**{f"{part}_rate": len(changed) / len(documents)})
        return replace(documents, labels=labels)
