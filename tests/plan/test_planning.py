from pathlib import Path

import pytest

import czbench
from czbench import InputError

STUDY = """description = "Šum"
[[grid]]
datasets = "demo"
models = ["svm", "majority"]
folds = [0, 1]
seeds = 2

[[grid]]
datasets = ["demo"]
models = ["svm"]
folds = [1, 2]
"""


def test_everything_is_crossed():
    steps = ["subsample:fraction=0.1,0.5", "label-noise:rate=0.1,0.2,0.3"]
    runs = czbench.plan_runs(
        datasets="demo", models=["svm", "maxent"], perturbations=steps, seeds=2
    )
    assert len(runs) == 2 * (2 * 3) * 5 * 2
    assert runs[0].perturbations == ["subsample:fraction=0.1", "label-noise:rate=0.1"]
    assert not Path("results").exists()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1250"])
def test_a_study_joins_its_grids_however_it_was_saved(encoding):
    Path("s.toml").write_bytes(STUDY.replace("\n", "\r\n").encode(encoding))
    runs = [(run.model, run.fold, run.seed) for run in czbench.plan_runs("s.toml")]
    assert len(runs) == len(set(runs)) == 9


def test_arguments_replace_a_studys_own():
    Path("s.toml").write_text(STUDY, "utf-8")
    runs = czbench.plan_runs("s.toml", models="maxent", folds=[4], seeds=1)
    assert [(run.model, run.fold) for run in runs] == [("maxent", 4)]


def test_a_studys_model_options_fill_in_what_each_model_has_and_leaves_open():
    options = "c = [2, 5]\nmin_df = 3\nbalanced = false"
    Path("s.toml").write_text(f"[[grid]]\nfolds = 0\n[grid.model_options]\n{options}")
    runs = czbench.plan_runs("s.toml", datasets="demo", models=["svm:min_df=1", "majority"])
    expected = ["svm:balanced=false:c=2:min_df=1", "svm:balanced=false:c=5:min_df=1", "majority"]
    assert [run.model for run in runs] == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[[grid]]\nmodel = 'svm'", "Did you mean 'models'"),
        ("models = ['svm']", r"belongs under a \[\[grid\]\]"),
        ("[grid]\nmodels = ['svm']", r"\[\[grid\]\] line"),
        ("[[grid]]\nmodel_options.epoch = 2", "Did you mean 'epochs'"),
        ("[[grid]]\nmodel_options.epochs = []", "grid 1 model_options epochs"),
        ("[[grid]]\nseeds = 0", "grid 1 seeds"),
        ("[[grid]]\nmodels = [svm]", "not valid TOML.*line 2"),
        ("[[grid]]\nmodels = 'svm'", "Give a dataset with -d"),
    ],
)
def test_a_bad_study_is_explained(text, message):
    Path("s.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        czbench.plan_runs("s.toml")


def test_a_model_for_another_task_is_refused(plugin):
    file = plugin("""
        class Tagger(Model):
            name = "tagger"
            tasks = ("tagging",)
            def fit(self, train, dev, context): ...
    """)
    with pytest.raises(InputError, match="single-label data, and tagger takes only tagging"):
        czbench.plan_runs(datasets="demo", models="tagger", plugins=[file])
