"""Reaching a running scheduler, or starting one whose workers come from a queue."""

import logging
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from czbench.data.downloads import cache_folder
from czbench.errors import InputError, summary
from czbench.execute.cluster.config import Queue
from czbench.execute.cluster.queueing import Submissions

_ADDRESS = re.compile(r"\w+://.+|[\w.-]+:\d+")
_CONNECTING = 10


@dataclass(frozen=True)
class Connection:
    client: Any
    submissions: Submissions | None


def queue_of(cluster: str | Path) -> Queue | None:
    """None for an address. Raises `InputError` for a bad file, or if Dask is missing."""
    if not all(map(find_spec, ("distributed", "dask_jobqueue", "cryptography"))):
        raise InputError("--cluster needs czbench's extra for Dask: pip install '.[cluster]'")
    return None if _ADDRESS.fullmatch(str(cluster)) else Queue.read(cluster)


@contextmanager
def connect(cluster: str | Path) -> Iterator[Connection]:
    queue = queue_of(cluster)
    from distributed import Client

    with ExitStack() as stack:
        own = queue and stack.enter_context(_started(queue))
        try:
            client = Client(own or str(cluster), timeout=_CONNECTING, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(
                f"No Dask scheduler answers at {cluster} ({summary(error)})."
            ) from error
        stack.callback(client.close)
        jobs = stack.enter_context(closing(Submissions(queue, own))) if queue else None
        yield Connection(client, jobs)


@contextmanager
def _started(queue: Queue) -> Iterator[Any]:
    kind = queue.cluster_type()
    if not shutil.which(program := kind.job_cls.submit_command):
        raise InputError(f"There is no {program} here. Run czbench on the cluster's login node.")
    cache_folder().mkdir(parents=True, exist_ok=True)
    scheduler = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    # Without keys, anyone on the cluster could run code through this scheduler.
    with (
        tempfile.TemporaryDirectory(dir=cache_folder(), prefix=".keys-") as keys,
        kind(
            **queue.job_settings(),
            security=_security(Path(keys).absolute()),
            scheduler_options=scheduler | ({"host": queue.host} if queue.host else {}),
            silence_logs=logging.CRITICAL,
        ) as cluster,
    ):
        yield cluster


def _security(folder: Path) -> Any:
    """New keys, with the workers' in files that last as long as the folder."""
    from distributed import Security

    security = Security.temporary()
    for name in "tls_ca_file", "tls_worker_key", "tls_worker_cert":
        (file := folder / name).write_text(getattr(security, name))
        setattr(security, name, str(file))
    return security
