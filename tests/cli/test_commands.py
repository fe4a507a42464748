import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from support import facebook_files, snapshot, write_files


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("run", "Give a study"),
        ("run dmeo", "Did you mean 'demo'"),
        ("run missing.toml", "cannot be read"),
        ("run -d demo -m svm -m swm", "Did you mean 'svm'"),
        ("run -d demo -m svm -p label-noise:rate=0,1", "rate=0.1"),
        ("run -d demo -m svm --folds 5", "folds 0 to 4"),
        ("run -d demo -m svm --folds first", "--folds takes numbers"),
        ("run -d demo -m svm --seeds 0", "at least 1"),
        ("run -d demo -m svm --jobs 0", "at least 1"),
        ("run -d demo -d facebook:path=nowhere -m svm", "no 'nowhere'"),
        ("run -d demo -d facebook:path=cut -m svm", "truncated"),
        ("run -d demo -m svm -m ./nowhere", "not a checkpoint folder"),
        ("run -d demo -m svm --out a-file/results", "cannot be written"),
        ("run -d demo -m svm --plugin nowhere.py", "not a Python file"),
        ("run -d demo -m ~nobody9/model", "not a checkpoint folder"),
        ("run -d demo -m svm --metric acuracy --dry-run", "Did you mean 'accuracy'"),
        ("list modles", "Did you mean 'models'"),
        ("describe robecech", "Did you mean 'robeczech'"),
        ("report nowhere", "no folder"),
        ("report results --format md", "no format 'md'"),
        ("report results --output a-file/table", "cannot be written"),
    ],
)
def test_bad_input_gets_one_message_and_changes_nothing(cli, words, message):
    Path("a-file").touch()
    write_files("cut", facebook_files() | {"gold-posts.txt": "jen jeden"})
    cli("run", "-d", "demo", "-m", "majority", "--folds", "0")
    before = snapshot()
    ran = cli(*words.split())
    assert (ran.status, ran.out) == (2, "")
    assert message in ran.err
    assert ran.err.count("\n") == 1
    assert snapshot() == before


def test_debug_shows_the_traceback(cli):
    assert "Traceback" in cli("describe", "nothing", "--debug").err


def test_an_unknown_flag_is_bad_usage(cli):
    assert cli("run", "--fold", "0").status == 2


def test_an_empty_folder_has_nothing_to_report(cli):
    assert cli("report", ".").status == 3


def test_the_demo_shows_a_leaderboard_that_report_repeats(cli):
    ran = cli("run", "demo")
    assert ran.status == 0
    assert all(word in ran.out for word in ("naive-bayes", "95% interval", "Model-written"))
    assert cli("report", "results", "--output", "out/table.txt").out == ""
    assert Path("out/table.txt").read_text("utf-8") == ran.out


def test_a_dry_run_counts_what_is_left(cli):
    cli(*"run -d demo -m majority --folds 0-1".split())
    assert "3 of 5 runs would be trained" in cli(*"run -d demo -m majority --dry-run".split()).out


def test_data_stats(cli):
    assert "neutral 230 (38.3%)" in cli("data", "stats", "demo").out
    assert json.loads(cli("data", "stats", "demo", "--json").out)["documents"] == 600


def test_describe_shows_both_things_called_demo(cli):
    out = cli("describe", "demo").out
    assert "demo (dataset)" in out
    assert "[[grid]]" in out


def test_output_is_utf_8_whatever_the_locale():
    command = [sys.executable, "-m", "czbench", "list"]
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    assert "ČSFD".encode() in subprocess.run(command, env=environment, capture_output=True).stdout
