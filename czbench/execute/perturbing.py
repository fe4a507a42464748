"""Applying a run's perturbations."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from czbench.data.documents import Documents, Labelled, Split
from czbench.execute.context import Context, derive_seed
from czbench.plugins.contracts import Perturbation
from czbench.specs.resolve import Configured


def perturb(
    split: Split, steps: Sequence[Configured[Perturbation]], base: Context
) -> tuple[Split, list[Context]]:
    """The changed split, and each step's context. Their shared work is charged to `base`."""
    test_ids, contexts = split.test.ids.copy(), {}
    uses: Counter[tuple[str, bool]] = Counter()
    for at in _order([step.plugin for step in steps]):
        step = steps[at].plugin
        # The seed ignores the options, so that the points of a sweep share their randomness.
        # Steps on test count apart, so that they change nothing about training.
        uses[kind := (step.name, step.test_only())] += 1
        seed = derive_seed(base.seed, step.name, uses[kind])
        context = Context(base.task, seed, cache=base.cache, version=base.version)
        changed, test = step.apply(split, context), split.test
        split = replace(split, test=changed.test) if step.test_only() else changed
        contexts[at] = context
        base.shared_seconds += context.shared_seconds
        if not np.array_equal(split.test.ids, test_ids):
            raise ValueError(f"{steps[at].spec} changed which documents are tested")
        if np.isin(test_ids, np.concatenate([split.train.ids, split.dev.ids])).any():
            raise ValueError(f"{steps[at].spec} put test documents into train or dev")
        try:
            base.task.check_texts(test, split.test)
            for part in split.train, split.dev:
                base.task.check_labels(part)
        except ValueError as error:
            raise ValueError(f"after {steps[at].spec}, {error}") from error
    return split, [contexts[at] for at in sorted(contexts)]


def as_test(step: Perturbation, documents: Documents, context: Context) -> Documents:
    nothing = documents.take(documents.ids[:0])
    empty = Labelled(nothing.ids, nothing.texts, nothing.fields, context.task.restore([]))
    return step.apply(Split(empty, empty, documents), context).test


def _order(steps: Sequence[Perturbation]) -> list[int]:
    """As given, but nothing learns from labels that a later step would take away or spoil."""
    first = next((at for at, step in enumerate(steps) if step.learns()), len(steps))
    return sorted(range(len(steps)), key=lambda at: at >= first and not steps[at].ignores_texts)
