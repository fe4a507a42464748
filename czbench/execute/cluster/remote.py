"""What runs inside a Dask worker. Each run gets a seat there, as it does locally."""

import multiprocessing
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from czbench.data.downloads import OFFLINE
from czbench.execute.machine import free_memory, gpu_identities
from czbench.execute.seat import Seat, Share

# A caller that has not asked for so many seconds is gone, and its processes are stopped.
_LEASE = 30
# What a call that was stopped in this way gives, should the caller come back.
LAPSED = "lapsed"


@dataclass(frozen=True)
class Caller:
    name: str
    folder: str
    plugin_files: Mapping[str, bytes]


@dataclass
class _Guest:
    files: tempfile.TemporaryDirectory[str] = field(default_factory=tempfile.TemporaryDirectory)
    seats: dict[int, Seat] = field(default_factory=dict)
    heard: float = field(default_factory=time.monotonic)


_guests: dict[str, _Guest] = {}
_gpu_locks: dict[str, threading.Lock] = defaultdict(threading.Lock)  # across callers
_lock = threading.RLock()


def facts() -> tuple[int, dict[str, str]]:
    return free_memory(), gpu_identities()


def work(caller: Caller, number: int, share: Share, heavy: bool, call: bytes) -> Any:
    with _gpu_locks[share.gpu] if heavy and share.gpu else nullcontext():
        with _lock:
            seat = _seat(caller, number, share)
            guest, future = _guests[caller.name], seat.submit(call)
        future.exception()
        with _lock:
            return seat.outcome(future) if _guests.get(caller.name) is guest else LAPSED


def _seat(caller: Caller, number: int, share: Share) -> Seat:
    # Dask makes its workers daemons, which may start no process.
    multiprocessing.current_process().daemon = False
    if caller.name not in _guests:
        _guests[caller.name] = _Guest()
        threading.Thread(target=_watch, args=(caller.name,), daemon=True).start()
    guest = _guests[caller.name]
    if number not in guest.seats or guest.seats[number].share != share:
        files = [Path(guest.files.name, name) for name in caller.plugin_files]
        for file, source in zip(files, caller.plugin_files.values(), strict=True):
            if not file.exists():
                file.write_bytes(source)
        if number in guest.seats:
            guest.seats[number].close()
        guest.seats[number] = Seat(share, files, {OFFLINE: "1"}, caller.folder)
    return guest.seats[number]


def poll(name: str) -> dict[int, float]:
    """Each seat's progress. It also renews the caller's lease."""
    if (guest := _guests.get(name)) is None:
        return {}
    guest.heard = time.monotonic()
    with _lock:
        shares = {number: seat.progress() for number, seat in guest.seats.items()}
    return {number: share for number, share in shares.items() if share is not None}


def leave(name: str) -> None:
    with _lock:
        guest = _guests.pop(name, None)
    if guest:
        for seat in guest.seats.values():
            seat.close()
        guest.files.cleanup()


def _watch(name: str) -> None:
    while (guest := _guests.get(name)) and time.monotonic() - guest.heard < _LEASE:
        time.sleep(1)
    leave(name)
