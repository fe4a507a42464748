"""The published results are sound, and their page is current."""

import re
import runpy
import subprocess

import czbench
from czbench.api.request import request
from czbench.reports.charts import charts_of
from support import ROOT, stored

FOLDER = ROOT / "leaderboard"


def test_it_verifies(facebook):
    found = czbench.verify(FOLDER)
    assert (found.problems, found.runs) == ([], len(stored(FOLDER)))


def test_its_tables_are_current(facebook):
    tool = runpy.run_path(str(ROOT / "tools" / "write_leaderboard.py"))
    assert tool["tables"]() in tool["PAGE"].read_text("utf-8"), "run tools/write_leaderboard.py"


def test_its_page_asks_for_no_run_that_it_has():
    assert "add a run" not in (FOLDER / "README.md").read_text("utf-8")


def test_it_has_the_runs_of_its_study_on_published_data(facebook):
    runs = stored(FOLDER)
    planned = request(FOLDER / "study.toml", (), (), (), (), ()).plan.runs
    wanted = {(run.setting.specs, run.fold) for run in planned}
    assert wanted <= {(run.identity.specs, run.fold) for run in runs}
    assert {run.identity.data.status for run in runs} == {"published"}


def test_it_is_small_and_holds_no_text_path_or_gold_label(facebook):
    listing = subprocess.check_output(
        ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"],
        cwd=FOLDER,
        text=True,
    )
    files = [FOLDER / name for name in listing.split("\0") if name]
    assert sum(file.stat().st_size for file in files) < 10_000_000
    runs = [file for file in files if file.match("runs/*/*/*/fold*.json")]
    assert {file.name for file in files if file not in runs} == {"README.md", "study.toml"}
    content = "".join(file.read_text("utf-8") for file in runs)
    assert not re.findall(r"""["'=\s\[](?:~?/\w|[A-Z]:\\)""", content)
    texts = [text for text in czbench.load_corpus("facebook").documents.texts if len(text) > 20]
    assert not any(text in content for text in texts[::50])


def test_a_model_has_one_colour_on_all_its_charts(facebook):
    rows = [row for row in czbench.load_results(FOLDER) if row.dataset == "facebook"]
    rows = [row for row in rows if row.model in ("svm", "frozen", "minilm", "maxent")]
    charts = [one for one in charts_of(rows) if one.kind != "bars"]
    pairs = {pair for one in charts for pair in zip(one.series, one.colours, strict=True)}
    assert len(pairs) == len(dict(pairs)) == len({colour for _, colour in pairs}) == 4
