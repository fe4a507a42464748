import subprocess
import sys
import zipfile

import pytest

import czbench
from support import ROOT


def test_every_public_name_loads():
    homes = {name for names in czbench._HOMES.values() for name in names.split()}
    assert homes == set(czbench.__all__)
    assert all(getattr(czbench, name) for name in homes)


@pytest.mark.parametrize("line", ['X = "facebook"', "def use_svm(): ...", 'X = "encoder"'])
def test_the_lint_check_finds_a_name_in_the_core(tmp_path, line):
    (tmp_path / "module.py").write_text(line)
    command = [sys.executable, ROOT / "tools" / "check_core_names.py", tmp_path]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1
    assert "module.py:1: the core names" in done.stdout


def test_the_demo_runs_from_a_wheel_outside_the_checkout(tmp_path):
    from hatchling.builders.wheel import WheelBuilder

    wheel = next(WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"]))
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(site := tmp_path / "site")
    code = (
        f"import sys; sys.path.insert(0, {str(site)!r}); import czbench, czbench_datasets;"
        "print(czbench.__file__, czbench_datasets.__file__, czbench.run('demo', folds=[0]))"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout.count(str(site)) == 2
    assert "naive-bayes" in done.stdout
    assert (site / "czbench" / "store" / "result.schema.json").is_file()
