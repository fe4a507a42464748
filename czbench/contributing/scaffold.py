"""Writing a new plugin's package."""

import re
from importlib.util import find_spec
from os.path import expanduser
from pathlib import Path
from string import Template

from czbench.errors import InputError, nearest
from czbench.plugins.registry import Plugins, Registry
from czbench.reports.formats import write

KINDS = ("dataset", "model", "perturbation")
_TEMPLATES = Path(__file__).parent / "templates"


def new_plugin(
    kind: str, name: str, folder: str | Path | None = None, *, plugins: Plugins = ()
) -> Path:
    """An installable package with a working plugin, by default in `czbench-NAME`."""
    if kind not in KINDS:
        raise InputError(f"czbench cannot start a '{kind}'. {nearest(kind, KINDS)}")
    if not re.fullmatch(r"[a-z][a-z0-9]*([-_][a-z0-9]+)*", name):
        raise InputError(f"A name takes small letters, digits and hyphens, unlike '{name}'.")
    module = f"czbench_{name.replace('-', '_')}"
    if name in Registry.of(plugins).names(kind) or find_spec(module):
        raise InputError(f"The name '{name}' is taken by something that is installed.")
    root = Path(expanduser(folder or f"czbench-{name}"))
    if root.exists() and (not root.is_dir() or any(root.iterdir())):
        raise InputError(f"'{root}' exists and is not empty.")
    words = {
        "kind": kind,
        "name": name,
        "module": module,
        "Class": "".join(map(str.capitalize, re.split("[-_]", name))) + kind.capitalize(),
    }
    words["run"] = _filled(f"{kind}.sh", words).strip()
    files = {
        "pyproject.toml": "pyproject.toml",
        "README.md": "README.md",
        f"{module}/__init__.py": f"{kind}.py",
        f"tests/test_{module}.py": "test.py",
        ".github/workflows/tests.yml": "workflow.yml",
    }
    if kind == "dataset":
        files[f"{module}/data.csv"] = "data.csv"
    for path, template in files.items():
        write(root / path, _filled(template, words).encode())
    return root


def _filled(template: str, words: dict[str, str]) -> str:
    return Template((_TEMPLATES / f"{template}.in").read_text("utf-8")).substitute(words)
