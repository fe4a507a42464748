"""The jobs that a PBS or Slurm queue holds for a study, each with one Dask worker.

Dask's own scaling would hide a rejected submission, and wait for ever for a job that failed.
"""

import itertools
import logging
import re
import subprocess
import time
from collections.abc import Collection
from typing import Any

from czbench.errors import InputError
from czbench.execute.cluster.config import Queue

log = logging.getLogger("czbench")
_SECONDS_BETWEEN_QUESTIONS = 60
_STATUS = {"slurm": ["squeue", "--noheader", "--jobs"], "pbs": ["qstat"]}
_ENDED = re.compile("Invalid job id|Unknown Job Id|has finished", re.IGNORECASE)


class Submissions:
    def __init__(self, queue: Queue, cluster: Any) -> None:
        self.queue, self._cluster, self._allowed = queue, cluster, queue.jobs
        self._jobs: dict[str, Any] = {}  # by the name of their worker
        self._names = (f"czbench-{number}" for number in itertools.count())
        self._asked = time.monotonic()

    def keep(self, joined: Collection[str], more: int) -> None:
        """Have up to `more` jobs waiting beside those that have joined."""
        pending = [name for name in self._jobs if name not in joined]
        for name in pending[more:]:
            self.cancel(name)
        while len(self._jobs) < min(self._allowed, len(joined) + more):
            self._submit()
        if time.monotonic() - self._asked > _SECONDS_BETWEEN_QUESTIONS:
            for name in filter(self._has_ended, pending[:more]):
                self.give_up(name, "it ended before its worker joined; see its log in this folder")
            self._asked = time.monotonic()

    def cancel(self, name: str) -> None:
        if job := self._jobs.pop(name, None):
            self._cluster.sync(job.close)

    def give_up(self, name: str, reason: str) -> None:
        """Such a job is not replaced, since the next would probably do no better."""
        if job := self._jobs.get(name):
            self.cancel(name)
            self._lower(self._allowed - 1, f"The job {job.job_id} is of no use: {reason}")

    def close(self) -> None:
        for name in list(self._jobs):
            self.cancel(name)

    def _submit(self) -> None:
        spec, name = self._cluster.new_spec, next(self._names)

        async def start() -> None:
            job = spec["cls"](self._cluster.scheduler_address, **spec["options"] | {"name": name})
            await job.start()
            self._jobs[name] = job

        try:
            self._cluster.sync(start)
        except (RuntimeError, ValueError) as error:
            said = " ".join(str(error).rpartition("stderr:")[2].split())
            self._lower(len(self._jobs), f"The queue refused a job: {said}")
        else:
            log.info("Job %s is in the queue.", self._jobs[name].job_id)

    def _lower(self, allowed: int, reason: str) -> None:
        self._allowed = allowed
        if not allowed:
            raise InputError(f"{reason.rstrip('.')}.")
        log.warning("%s. Up to %d job(s) go on.", reason.rstrip("."), allowed)

    def _has_ended(self, name: str) -> bool:
        """Only on a clear answer, since a busy queue may give none."""
        words = [*_STATUS[self.queue.system], self._jobs[name].job_id]
        try:
            answer = subprocess.run(words, capture_output=True, text=True, timeout=10)
        except (OSError, subprocess.TimeoutExpired):
            return False
        return (
            bool(_ENDED.search(answer.stderr)) if answer.returncode else not answer.stdout.strip()
        )
