import os
import re
import shutil
import textwrap
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

import czbench
from czbench import InputError
from czbench.cli.main import main
from czbench.plugins.registry import Registry
from support import Server

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

REAL_DATA = Path(os.environ.get("CZBENCH_DATA") or Path(__file__).parents[2] / "shared" / "data")
REAL_DATA = REAL_DATA.resolve()
pytest_plugins = ["benchmark_report"]


def unavailable(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """No test sees the user's corpora, and a corpus host is out of every test's reach."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CZBENCH_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("CZBENCH_DATA", raising=False)
    from czbench.data import downloads

    stream = downloads._stream

    def loopback_only(url, *rest):
        assert "127.0.0.1" in url, f"a test tried to download {url}"
        stream(url, *rest)

    monkeypatch.setattr(downloads, "_stream", loopback_only)


@pytest.fixture(scope="session")
def real_data():
    """Gives the path of a real corpus."""

    def path(name):
        if not (REAL_DATA / name).exists():
            unavailable(f"needs $CZBENCH_DATA/{name}")
        return REAL_DATA / name

    return path


@pytest.fixture
def facebook(monkeypatch, real_data):
    monkeypatch.setenv("CZBENCH_DATA", str(REAL_DATA))
    return real_data("facebook")


@pytest.fixture(scope="session")
def ctdc(real_data):
    """The spec of a sample of CTDC."""
    return f"ctdc:path=[{real_data('ctdc-sample')}]"


@pytest.fixture(scope="session")
def cnec(real_data):
    """The spec of CNEC 1.1 Extended."""
    return f"cnec:path=[{real_data('cnec11')}]"


@pytest.fixture(scope="session")
def tagger(real_data):
    return real_data("morphodita/small.tagger")


@pytest.fixture(scope="session")
def hub():
    """Gives the folder of a real checkpoint."""
    from czbench_models.encoders.checkpoint import fetch

    def folder(name, required=True):
        try:
            return fetch(name, None)
        except InputError:
            (unavailable if required else pytest.skip)(f"needs {name} from the Hugging Face Hub")

    return folder


@pytest.fixture(scope="session")
def program():
    """Gives the path of an installed program."""
    return lambda name: shutil.which(name) or unavailable(f"needs the program {name}")


@pytest.fixture(scope="session")
def registry():
    return Registry()


@dataclass
class Ran:
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    def call(*words):
        capsys.readouterr()
        status = main([str(word) for word in words])
        return Ran(status, *capsys.readouterr())

    return call


@pytest.fixture
def plugin(tmp_path):
    """Writes a plugin file that registers every plugin class in `source`."""

    def write(source, name="mine.py"):
        hooks = "".join(
            f"\n@hookimpl\ndef register_{base.lower()}s():\n"
            f"    return [c for c in globals().values() if isinstance(c, type)"
            f" and issubclass(c, {base}) and c.__module__ == __name__]\n"
            for base in ("Dataset", "Model", "Perturbation", "Metric")
        )
        header = "import os\nimport numpy as np\nfrom dataclasses import replace\n"
        used = set(re.findall(r"\w+", source + hooks)) & set(czbench.__all__) - {"train"}
        header += f"from czbench import {', '.join(sorted(used))}\n"
        (path := tmp_path / name).write_text(header + textwrap.dedent(source) + hooks, "utf-8")
        return path

    return write


@pytest.fixture
def server():
    with Server() as running:
        yield running
