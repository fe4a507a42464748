"""Work that runs share. It is timed apart, so that a cache makes no model look cheap."""

import secrets
import time
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar, cast

from czbench.data.columns import StoredColumn
from czbench.execute.analysing import batches, packer
from czbench.execute.textcache import Compute, TextCache
from czbench.plan.identity import analyser_version
from czbench.text.analysis import Analyser, Analysis


class SharedWork(Protocol):
    def add(self, texts: Sequence[str]) -> None:
        """Process texts that were not added before."""


_T = TypeVar("_T")
_Work = TypeVar("_Work", bound=SharedWork)
# For each kind of shared work: its state, and the seconds that each text cost.
SharedCache = dict[Hashable, tuple[Any, dict[str, float]]]


@dataclass(kw_only=True)
class Sharing:
    on_progress: Callable[[float], None] | None = None
    cache: SharedCache = field(default_factory=dict)
    # The code, libraries and checkpoint behind the run. Work kept on disk serves only the same.
    version: str = field(default_factory=secrets.token_hex)
    # What the run's shared work would cost on its own, and what it did cost given the cache.
    shared_seconds: float = 0.0
    shared_spent: float = 0.0
    # A saved model meets each text once, and must leave none behind in memory or on disk.
    remembers: bool = True

    def progress(self, share: float) -> None:
        """Report how much of the training is done, from 0 to 1."""
        if self.on_progress:
            self.on_progress(share)

    @contextmanager
    def aside(self) -> Iterator[None]:
        """Stop the run's clock, for shared work that a plugin adds to `shared_seconds` itself."""
        start, spent = time.perf_counter(), self.shared_spent
        yield
        self.shared_spent = spent + time.perf_counter() - start

    def once(self, key: Hashable, create: Callable[[], _T]) -> _T:
        """Something that the runs in a process can share, made outside their own time."""
        if key not in self.cache:
            with self.aside():
                self.cache[key] = create(), {}
        return cast(_T, self.cache[key][0])

    def shared(self, key: Hashable, create: Callable[[], _Work], texts: Sequence[str]) -> _Work:
        """Label-free work per text that runs can share, with `texts` added to it.

        The time is kept out of the run's own. Each run is charged what its texts cost when they
        were first added, so the cache makes no model look cheap.
        """
        return self._share(key, create, lambda work, new: work.add(new), texts)

    def remembered(
        self, key: Hashable, compute: Callable[[list[str]], Iterable[_T]], texts: Sequence[str]
    ) -> list[_T]:
        """Like `shared`, for work that gives a result per text."""

        def add(known: dict[str, _T], new: list[str]) -> None:
            known.update(zip(new, compute(new), strict=True))

        return list(map(self._share(key, dict, add, texts).__getitem__, texts))

    def _share(
        self,
        key: Hashable,
        create: Callable[[], _T],
        add: Callable[[_T, list[str]], None],
        texts: Sequence[str],
    ) -> _T:
        start = time.perf_counter()
        # Work that fails halfway is not put back, so that no later run builds on it.
        work, costs = self.cache.pop(key, None) or (create(), {})
        distinct = dict.fromkeys(texts)
        if new := [text for text in distinct if text not in costs]:
            add(work, new)
            costs.update(dict.fromkeys(new, (time.perf_counter() - start) / len(new)))
        if self.remembers:
            self.cache[key] = work, costs
        self.shared_seconds += sum(map(costs.__getitem__, distinct))
        self.shared_spent += time.perf_counter() - start
        return cast(_T, work)

    def cached(self, key: Hashable, compute: Compute, texts: Sequence[str]) -> list[bytes]:
        """Like `remembered`, for work so costly that it is kept on disk for other processes too.

        `compute` gives a result per text, which must not depend on the other texts. The `repr` of
        `key` names all else that it depends on.
        """
        return self._on_disk(repr((self.version, key)), compute, texts)

    def analyse(self, analyser: Analyser, texts: Sequence[str]) -> list[Analysis]:
        """`analyser.analyse_all`, timed as shared work."""
        packed = self._on_disk(analyser_version(analyser), packer(analyser), texts)
        return list(map(Analysis, texts, packed))

    def analyse_each(self, analyser: Analyser, texts: Sequence[str]) -> Iterator[Analysis]:
        """The same one by one, so that a corpus too large for memory stays out of it."""
        for batch in batches(texts):
            yield from self.analyse(analyser, batch)
            if isinstance(texts, StoredColumn):
                self.cache[analyser_version(analyser)][0].forget()

    def _on_disk(self, name: str, compute: Compute, texts: Sequence[str]) -> list[bytes]:
        if not self.remembers:
            return list(compute(texts))
        kept = self.once(name, lambda: TextCache.named(name))
        with self.aside():
            values, seconds = kept.get(texts, compute, self.progress)
        self.shared_seconds += seconds
        return values
