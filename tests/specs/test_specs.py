import getpass
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from czbench import Dataset, InputError, Model, Perturbation
from czbench.plugins.registry import Registry
from czbench.specs.canonical import public
from czbench.specs.resolve import resolve
from czbench.specs.syntax import parse, wrap


@pytest.mark.parametrize(
    ("spec", "head", "options"),
    [
        ("a", "a", {}),
        ("a:x=1,2:y=b", "a", {"x": ["1", "2"], "y": ["b"]}),
        (r"a:path=C:\data\x.zip", "a", {"path": [r"C:\data\x.zip"]}),
        ("a:url=https://h:80/x?y=1", "a", {"url": ["https://h:80/x?y=1"]}),
        ("r.csv:text=[title,body]:štítek=č", "r.csv", {"text": ["title,body"], "štítek": ["č"]}),
        ("w:base=[b:c=1],[b:d=[1,2]]", "w", {"base": ["b:c=1", "b:d=[1,2]"]}),
    ],
)
def test_grammar(spec, head, options):
    assert (parse(spec).head, parse(spec).options) == (head, options)


@given(st.text(st.sampled_from("ab:=, /č.")))
def test_any_value_survives_being_written_into_a_spec(value):
    assert parse(f"name:option={wrap(value)}").options == {"option": [value]}


def specs(contract, spec, registry):
    return [one.spec for one in resolve(contract, spec, registry)]


def test_the_canonical_form_is_sorted_normalised_and_has_only_given_options(registry):
    assert specs(Model, "svm:min_df=3:c=1.50:balanced=no", registry) == [
        "svm:balanced=false:c=1.5:min_df=3"
    ]
    assert specs(Model, "mbert:learning_rate=0.00002", registry) == ["mbert:learning_rate=2e-5"]


def test_sweeps_form_a_grid_without_repeats(registry):
    assert specs(Model, "svm,maxent:c=1.0,1:min_df=1,2", registry) == [
        f"{name}:c=1:min_df={df}" for name in ("svm", "maxent") for df in (1, 2)
    ]


@pytest.mark.parametrize("values", ["0,1", "0,10", "0,05", "0,1,0,2", "1,5", "2,50", "2,5e-5"])
def test_a_decimal_comma_is_refused_with_both_readings(values, registry):
    whole, part = values.split(",")[:2]
    with pytest.raises(InputError, match=f"c={whole}.{part};.*c={whole}.0,{part}"):
        resolve(Model, f"svm:c={values}", registry)


@pytest.mark.parametrize("spec", ["svm:c=1,10", "svm:c=1.0,5", "svm:min_df=1,5"])
def test_a_plain_sweep_is_not_taken_for_a_decimal_comma(spec, registry):
    assert len(resolve(Model, spec, registry)) == 2


@pytest.mark.parametrize(
    ("contract", "spec", "message"),
    [
        (Model, "swm", "no model 'swm'. Did you mean 'svm'"),
        (Model, "facebook", "is a dataset, not a model"),
        (Dataset, "Facebook", "Did you mean 'facebook'"),
        (Model, "mbert:epoch=2", "Did you mean 'epochs'"),
        (Model, "svm:min-df=2", "Did you mean 'min_df'"),
        (Model, "mbert:precision=bf61", "Did you mean 'bf16'"),
        (Model, "svm:c=-1", "greater than 0"),
        (Model, "svm:c=nan", "c=nan"),
        (Model, "svm:c=", "empty value"),
        (Model, "svm:c=1:c=2", "sets c twice"),
        (Model, "svm:c=[1", "brackets"),
        (Model, "svm:word_ngrams=0:char_ngrams=0", "cannot both be 0"),
        (Model, "encoder", "needs :checkpoint="),
        (Perturbation, "subsample:fraction=10", "less than or equal to 1"),
    ],
)
def test_a_mistake_is_named(contract, spec, message, registry):
    with pytest.raises(InputError, match=message):
        resolve(contract, spec, registry)


def test_a_hub_id_stands_for_the_encoder(registry):
    (found,) = resolve(Model, "ufal/robeczech-base:epochs=3", registry)
    assert found.spec == "ufal/robeczech-base:epochs=3"
    assert (found.plugin.name, found.plugin.checkpoint) == ("encoder", "ufal/robeczech-base")


def test_a_registered_name_wins_over_a_folder(registry):
    Path("svm").mkdir()
    Path("svm/config.json").touch()
    assert resolve(Model, "svm", registry)[0].plugin.name == "svm"


def test_a_wrapper_is_given_its_model(plugin):
    file = plugin("""
        class Wrap(Model):
            name = "wrap"
            base: Model = option("majority", "The model to wrap.")
            columns: tuple[str, ...] = ()
            def fit(self, train, dev, context): ...
    """)
    (found,) = resolve(Model, "wrap:columns=[a,b]:base=[svm:min_df=1:c=1.0]", Registry([file]))
    assert found.spec == "wrap:base=[svm:c=1:min_df=1]:columns=[a,b]"
    assert (found.plugin.base.c, found.plugin.columns) == (1, ("a", "b"))
    (plain,) = resolve(Model, "wrap", Registry([file]))
    assert (plain.spec, plain.plugin.base.name) == ("wrap", "majority")


@pytest.mark.parametrize(
    "path", ["/srv/jan/corpus", "~/corpus", "file:///srv/jan/x", "../home/jan/x", str(Path.home())]
)
def test_an_absolute_path_is_hidden(path):
    hidden = public(path)
    assert not {"srv", "jan", getpass.getuser()} & set(hidden.split("/"))
    assert hidden.startswith("…")


def test_hidden_paths_stay_distinct_and_relative_ones_stay():
    assert public("/a/best") != public("/b/best")
    assert public("data/corpus.zip") == "data/corpus.zip"


def test_credentials_in_an_address_are_hidden():
    assert public("https://jan:secret@example.org/a.zip?key=k") == "https://example.org/a.zip?…"
    assert public("http://jan:pa/ss@example.org:80/a") == "http://example.org:80/a"
    assert public("http://example.org:80/a@v1") == "http://example.org:80/a@v1"
