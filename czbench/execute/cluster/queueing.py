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
_SECONDS_BETWEEN_QUESTIONS, _TRIES = 60, 10
_STATUS = {"slurm": ["squeue", "--noheader", "--jobs"], "pbs": ["qstat"]}
_ENDED = re.compile("Invalid job id|Unknown Job Id|has finished", re.IGNORECASE)


class Submissions:
    def __init__(self, queue: Queue, cluster: Any) -> None:
        self.queue, self._cluster, self._allowed = queue, cluster, queue.jobs
        self._jobs: dict[str, Any] = {}  # by the name of their worker
        self._names = (f"czbench-{number}" for number in itertools.count())
        self._asked = self._retry = time.monotonic()
        # A first refusal means a wrong file. A later one may pass, like a limit on jobs.
        self._tries_left = 0

    def __contains__(self, name: str) -> bool:
        return name in self._jobs

    def keep(self, joined: Collection[str], more: int) -> None:
        """Have up to `more` jobs waiting beside those that have joined."""
        pending = [name for name in self._jobs if name not in joined]
        wanted = len(self._jobs) - len(pending) + more
        self.cancel(*pending[more:])
        while len(self._jobs) < min(self._allowed, wanted) and time.monotonic() >= self._retry:
            self._submit()
        if time.monotonic() - self._asked > _SECONDS_BETWEEN_QUESTIONS:
            for name in filter(self._has_ended, pending[:more]):
                self.give_up(name, "it ended before its worker joined; see its log in this folder")
            self._asked = time.monotonic()

    def cancel(self, *names: str) -> None:
        if not (ids := [self._jobs.pop(name).job_id for name in names if name in self]):
            return
        words = [self._cluster.job_cls.cancel_command, *ids]
        answer = _ask(words)
        if answer is None or (answer.returncode and not _ENDED.search(answer.stderr)):
            log.warning("This failed, so jobs may be left in the queue: %s", " ".join(words))

    def give_up(self, name: str, reason: str) -> None:
        """Such a job is not replaced, since the next would probably do no better."""
        if job := self._jobs.get(name):
            self.cancel(name)
            self._lower(self._allowed - 1, f"The job {job.job_id} is of no use: {reason}")

    def close(self) -> None:
        self.cancel(*self._jobs)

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
            if not self._tries_left:
                self._lower(len(self._jobs), f"The queue refused a job: {said}")
                return
            log.warning("The queue refused a job, and is asked again later: %s", said)
            self._tries_left -= 1
            self._retry = time.monotonic() + _SECONDS_BETWEEN_QUESTIONS
        else:
            self._tries_left = _TRIES
            log.info("Job %s is in the queue.", self._jobs[name].job_id)

    def _lower(self, allowed: int, reason: str) -> None:
        self._allowed = allowed
        if not allowed:
            raise InputError(f"{reason.rstrip('.')}.")
        log.warning("%s. Up to %d job(s) go on.", reason.rstrip("."), allowed)

    def _has_ended(self, name: str) -> bool:
        """Only on a clear answer, since a busy queue may give none."""
        if (answer := _ask([*_STATUS[self.queue.system], self._jobs[name].job_id])) is None:
            return False
        return (
            bool(_ENDED.search(answer.stderr)) if answer.returncode else not answer.stdout.strip()
        )


def _ask(words: list[str]) -> subprocess.CompletedProcess[str] | None:
    """In a session of its own, out of the reach of a second Ctrl-C."""
    try:
        return subprocess.run(
            words, capture_output=True, text=True, timeout=20, start_new_session=True
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
