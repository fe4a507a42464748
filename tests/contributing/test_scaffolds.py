import os
import re
import site
import subprocess
import sysconfig
import venv
from pathlib import Path

import pytest

import czbench

KINDS = "dataset", "model", "perturbation"


def test_each_scaffold_installs_is_listed_passes_and_is_reported(tmp_path, program):
    """In a new environment, which borrows this one's packages so as to need no download."""
    venv.create(tmp_path / "env")
    packages = sysconfig.get_path("purelib", vars={"base": str(tmp_path / "env")})
    lines = (f"import site; site.addsitedir({one!r})\n" for one in site.getsitepackages())
    Path(packages, "outer.pth").write_text("".join(lines))
    variables = os.environ | {"PATH": f"{tmp_path}/env/bin:{os.environ['PATH']}"}

    def call(command, folder):
        command = re.sub(r"^(czbench|pytest|pip) ?", r"python -m \1 ", command)
        command = command.replace("install", "install --no-deps --no-build-isolation --no-index")
        done = subprocess.run(
            command, shell=True, cwd=folder, env=variables, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    for kind in KINDS:
        folder = czbench.new_plugin(kind, name := f"my-{kind}")
        steps = re.findall("```sh\n(.*)\n```", (folder / "README.md").read_text(), re.DOTALL)[0]
        _, checks, _, report, tests = (call(step, folder) for step in steps.split("\n"))
        assert "0 skipped, 0 failed" in checks
        assert name in report
        assert " passed" in tests
        assert name in call(f"czbench list {kind}s", folder)
        call(f"{program('actionlint')} .github/workflows/tests.yml", folder)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["model", "svm"], "is taken"),
        (["model", "models"], "is taken"),
        (["model", "../Můj"], "small letters"),
        (["modle", "a"], "Did you mean 'model'"),
        (["model", "a", "--output", ".."], "is not empty"),
    ],
)
def test_a_bad_name_or_place_is_refused(cli, words, message):
    ran = cli("new", *words)
    assert (ran.status, message in ran.err, os.listdir()) == (2, True, [])
