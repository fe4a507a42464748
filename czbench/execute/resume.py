"""Matching a plan against what a results folder already holds."""

from collections.abc import Sequence
from dataclasses import dataclass

from czbench.execute.single import Job
from czbench.plan.identity import changes, identify, revision
from czbench.plan.planner import Plan
from czbench.store.folder import ResultFolder
from czbench.store.records import Identity, RunResult


@dataclass(frozen=True)
class Slot:
    """One planned run, and the stored runs with its specs, fold and seed."""

    job: Job
    reusable: RunResult | None
    stale: Sequence[RunResult]
    shelved: bool  # `reusable` has to be brought back from the superseded runs

    @property
    def reasons(self) -> list[str]:
        """Why the newest stored run will not do."""
        if self.reusable or not self.stale:
            return []
        newest = max(self.stale, key=lambda run: run.created)
        return changes(newest.identity, self.job.identity)


def survey(plan: Plan, folder: ResultFolder, plugin_files: Sequence[str]) -> list[Slot]:
    revisions: dict[tuple[str, ...], str | None] = {}
    identities: dict[tuple[str, ...], Identity] = {}
    stored: dict[tuple[tuple[str, ...], int, int], list[RunResult]] = {}
    shelf: dict[tuple[tuple[str, ...], int, int], RunResult] = {}
    slots = []
    for run in plan.runs:
        setting, specs = run.setting, run.setting.specs
        if specs[1:] not in revisions:
            revisions[specs[1:]] = revision(setting)
        if specs not in identities:
            corpus = plan.corpora[setting.dataset.spec]
            identities[specs] = identify(setting, corpus, revisions[specs[1:]])
            for result in folder.like(identities[specs]):
                stored.setdefault((specs, result.fold, result.seed), []).append(result)
            for result in folder.shelved(identities[specs]):
                shelf[specs, result.fold, result.seed] = result
        identity, key = identities[specs], (specs, run.fold, run.seed)
        found = stored.get(key, [])
        same = next((result for result in found if result.version == identity.digest), None)
        same = same if same and folder.is_whole(same) else None
        stale = [result for result in found if _is_superseded(result, identity)]
        job = Job(run, identity, run.command(plugin_files))
        slots.append(Slot(job, same or shelf.get(key), stale, not same and key in shelf))
    return slots


def _is_superseded(result: RunResult, by: Identity) -> bool:
    """A sample or a truncated copy never displaces the published corpus's runs."""
    lesser = (result.identity.data.status, by.data.status) == ("published", "modified")
    return result.version != by.digest and not lesser
