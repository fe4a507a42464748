"""czbench's own datasets, and the studies on them."""

from collections.abc import Callable
from pathlib import Path

from czbench import Dataset, hookimpl
from czbench_datasets.cnec import Cnec
from czbench_datasets.contracts.command import rebuild_contracts
from czbench_datasets.contracts.plugins import Contracts, DemoContracts
from czbench_datasets.ctdc import Ctdc
from czbench_datasets.demo import Demo, DemoNer, DemoNews
from czbench_datasets.hub import Hub
from czbench_datasets.own_file import File
from czbench_datasets.sentiment import Csfd, Facebook, Mall


@hookimpl
def register_datasets() -> list[type[Dataset]]:
    demos = Demo, DemoNews, DemoContracts, DemoNer
    return [Facebook, Ctdc, Contracts, Cnec, Csfd, Mall, File, Hub, *demos]


@hookimpl
def register_studies() -> list[Path]:
    return sorted((Path(__file__).parent / "studies").glob("*.toml"))


@hookimpl
def register_commands() -> list[Callable[..., None]]:
    return [rebuild_contracts]
