"""The published results are sound, and their page is current."""

import runpy
import subprocess

import czbench
from czbench.reports.charts import charts_of
from support import ROOT, stored

FOLDER = ROOT / "leaderboard"


def test_it_verifies(facebook):
    found = czbench.verify(FOLDER)
    assert (found.problems, found.runs) == ([], len(stored(FOLDER)))


def test_its_tables_are_current(facebook):
    tool = runpy.run_path(str(ROOT / "tools" / "write_leaderboard.py"))
    assert tool["tables"]() in tool["PAGE"].read_text("utf-8"), "run tools/write_leaderboard.py"


def test_its_page_has_each_finding_once():
    page = (FOLDER / "README.md").read_text("utf-8")
    assert page.count("What the sweeps show") == 1
    assert "add a run" not in page


def test_it_has_the_runs_of_its_study_on_published_data(facebook):
    runs = stored(FOLDER)
    planned = czbench.plan_runs(FOLDER / "study.toml", out="empty")
    wanted = {((run.dataset, run.model, *run.perturbations), run.fold) for run in planned}
    assert wanted <= {(run.identity.specs, run.fold) for run in runs}
    assert {run.identity.data.status for run in runs} == {"published"}


def test_it_is_small_and_holds_no_text_or_gold_label(facebook):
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
    texts = [text for text in czbench.load_corpus("facebook").documents.texts if len(text) > 20]
    assert not any(text in content for text in texts[::50])


def test_a_model_has_one_colour_on_all_its_curves(facebook):
    charts = [one for one in charts_of(czbench.load_results(FOLDER)) if one.kind == "curves"]
    pairs = {pair for one in charts for pair in zip(one.series, one.colours, strict=False)}
    assert len(pairs) == len(dict(pairs)) == len({colour for _, colour in pairs}) > 2
