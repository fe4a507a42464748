"""The classes that plugins extend."""

from __future__ import annotations

import inspect
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, is_dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self, TypeVar, cast

from pydantic import BaseModel, ConfigDict, Field

from czbench.errors import InputError

if TYPE_CHECKING:
    from pathlib import Path

    from czbench.data.documents import Documents, Labelled, Scores, Split
    from czbench.data.files import Files
    from czbench.data.tasks import Task
    from czbench.execute.context import Context, ModelContext
    from czbench.score.evaluation import Predictions

TaskName = Literal["single-label", "multi-label", "tagging"]
MetricName = Literal[
    "accuracy", "macro-f1", "micro-f1", "micro-precision", "micro-recall", "mcc", "error-rate"
]
Part = Literal["train", "dev", "test"]
# What a perturbation varies: how much data, its labels, its texts' quality, or what is read.
Role = Literal["size", "noise", "damage", "choice"]
# What a saved model keeps: NumPy arrays and JSON values, also inside lists and dictionaries.
State = Mapping[str, Any]
_T = TypeVar("_T")


def option(default: _T, description: str, **limits: Any) -> _T:
    """Declare an option; `...` as the default makes it required. Limits are pydantic's."""
    return cast(_T, Field(default, description=description, **limits))


class Plugin(BaseModel, ABC):
    """Fields are the options, and the docstring's first line is the description."""

    # Validators are built on first use, so that listing plugins stays quick.
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True, allow_inf_nan=False)

    name: ClassVar[str]
    tasks: ClassVar[tuple[TaskName, ...]] = ("single-label",)
    licence: ClassVar[str | None] = None
    citation: ClassVar[str | None] = None
    # Distributions that compute the results. A new version of one makes stored runs stale.
    libraries: ClassVar[tuple[str, ...]] = ()
    # Options that let outside code run. The user may set them, and a study file may not.
    needs_consent: ClassVar[tuple[str, ...]] = ()
    # Defaults that replace the fields' own on data of a task.
    task_defaults: ClassVar[Mapping[TaskName, Mapping[str, Any]]] = {}
    # Values for the options that `test-plugin` could not do without.
    checked_with: ClassVar[Mapping[str, str]] = {}

    @classmethod
    def __pydantic_init_subclass__(cls, **settings: Any) -> None:
        """A preset that gives an option a new default keeps its limits and description."""
        for base in cls.__bases__:
            for name, inherited in getattr(base, "model_fields", {}).items():
                if not (own := cls.model_fields[name]).description:
                    own.description = inherited.description
                    own.metadata = own.metadata or inherited.metadata

    def for_task(self, task: TaskName) -> Self:
        """With the task's defaults, in wrapped plugins too."""
        defaults = self.task_defaults.get(task, {})
        changes = {name: one for name, one in defaults.items() if name not in self.model_fields_set}
        changes |= {name: one.for_task(task) for name, one in self if isinstance(one, Plugin)}
        return self.model_copy(update=changes) if changes else self

    def licences(self) -> Mapping[str, str]:
        """Those that a model inherits from it, by what they cover."""
        return {self.name: self.licence} if self.licence else {}

    @classmethod
    def description(cls) -> str:
        return (inspect.getdoc(cls) or "").partition("\n")[0] if cls.__doc__ else ""

    @classmethod
    def claim(cls, shorthand: str) -> Mapping[str, str] | None:
        """The options that `shorthand` stands for, if this plugin takes it in place of a name."""
        return None


class Step(Plugin):
    """A plugin that acts on a corpus, and may read files of its own."""

    def revision(self) -> str | None:
        """What identifies outside files such as a checkpoint. Asked for every run: be quick."""
        return None

    def check(self, task: Task, documents: Documents) -> None:
        """Raise `InputError` if the options do not suit this corpus. Asked while planning."""

    def fetch(self) -> None:
        """Download what it needs, perhaps on a machine that will not run it."""

    def prepare(self) -> None:
        """Check that it can run here, before any run starts. Raise `InputError`."""

    def carry(self, folder: Path) -> Mapping[str, Any]:
        """Write the outside files that prediction needs into a saved model's `folder`.

        Returns the options that it is loaded with in their place. A `Path` moves with the model.
        """
        return {}


@dataclass(frozen=True, slots=True)
class Example:
    """One document. Those of one `group` stay together in the splits that czbench makes.

    `label` is a class name, or a list of them in multi-label data. In tagged data it is a tag
    for each token of `text`, which has white space between its tokens.
    """

    text: str
    label: Any
    split: Part | None = None
    group: str | None = None
    fields: Mapping[str, Any] = field(default_factory=dict)
    source: tuple[str, int] | None = None  # its file and row. Default: its place among the rows


@dataclass(frozen=True, slots=True)
class Skipped:
    """A row that was read but is not used. It is counted under `reason`."""

    reason: str


@dataclass(frozen=True)
class Published:
    """How to recognise the published corpus: by its rows, and by its fingerprint where known."""

    rows: int | range
    fingerprint: str | None = None


@dataclass(frozen=True)
class PublishedScore:
    """A figure from a paper, from 0 to 1. Reports keep it apart from measured ones."""

    system: str
    metric: MetricName
    score: float
    protocol: str
    source: str


class Dataset(Plugin):
    """A source of labelled documents."""

    folds: ClassVar[int] = 10
    metric: ClassVar[str | None] = None  # default: macro-F1, and micro-F1 for tagging
    published: ClassVar[Published | None] = None
    published_scores: ClassVar[Sequence[PublishedScore]] = ()
    # Said under every table of this dataset, for example that its labels are model-made.
    notice: ClassVar[str | None] = None

    rank_by: MetricName | None = option(
        None, "The metric that ranks models and selects on dev. Default: the dataset's own."
    )

    @abstractmethod
    def read(self) -> Iterable[Example | Skipped]:
        """Yield every row, in the same order each time."""

    def task(self) -> TaskName:
        return self.tasks[0]

    def classes(self) -> Sequence[str] | None:
        """All the classes, if they are fixed. Otherwise they are those that occur, sorted."""
        return None

    def main_class(self, name: str) -> str | None:
        """The broader class that a class belongs to, if all have one. Those are scored too."""
        return None

    def text_columns(self) -> Sequence[str]:
        """Where a model that was trained on it looks for the text in a new file."""
        return ()


class DownloadedDataset(Dataset):
    """A corpus that czbench finds on disk or downloads."""

    homepage: ClassVar[str]

    path: str | None = option(None, "The corpus as an archive or a folder.", min_length=1)
    url: str | None = option(None, "Where to download it from when it is not on disk.")

    @abstractmethod
    def parse(self, files: Files) -> Iterable[Example | Skipped]:
        """Yield every row of the corpus in `files`."""

    def read(self) -> Iterable[Example | Skipped]:
        from czbench.data.sources import read_source

        return read_source(self)


class Predictor(ABC):
    """A trained model."""

    @abstractmethod
    def scores(self, documents: Documents) -> Scores:
        """One row per document and one column per class; higher means likelier.

        For tagging: a matrix per document, with a row per token and `task.columns` across.
        """

    def save(self, folder: Path) -> State:
        """What `Model.load` needs. It may write into `folder` too. Default: its fields."""
        if not is_dataclass(self):
            raise InputError(f"{type(self).__name__} is no dataclass and has no save().")
        return vars(self)


@dataclass(frozen=True)
class Rule:
    """How scores become a set of labels. What is None is tuned on dev."""

    threshold: float | None = None
    # Whether the best label is given even below the threshold. With a fixed one, None means no.
    at_least_one: bool | None = None


class Model(Step):
    """A way to train. An option typed `Model` takes a spec, which is how wrappers work."""

    # Models that use every core themselves run one at a time unless `--jobs` says otherwise.
    multithreaded: ClassVar[bool] = False
    # Whether it gets documents in place of their parts. It then trains with `context.fit`.
    whole_documents: ClassVar[bool] = False

    def warm_up(self) -> None:
        """Import what `fit` needs. This is not timed, so a process's first run looks no slower."""

    def rule(self) -> Rule:
        """For multi-label data. A wrapper has that of the model that it wraps."""
        return next((one.rule() for _, one in self if isinstance(one, Model)), Rule())

    def count_tokens(self, words: Sequence[str]) -> Sequence[int]:
        """How many tokens of the model's own each word takes."""
        raise InputError(f"{self.name} has no tokenizer of its own.")

    @abstractmethod
    def fit(self, train: Labelled, dev: Labelled, context: ModelContext) -> Predictor:
        """Learn from `train`. Use `dev` only to select."""

    def load(self, state: State, folder: Path, context: ModelContext) -> Predictor:
        """The predictor that saved `state`. A model without this method cannot be saved."""
        raise NotImplementedError


class Perturbation(Step):
    """A change to the data between splitting and training."""

    # It decides how reports draw and sum up a sweep.
    role: ClassVar[Role | None] = None
    # Whether it only picks documents or changes labels, and leaves the texts as they are.
    ignores_texts: ClassVar[bool] = False

    def test_only(self) -> bool:
        """Whether it changes test alone. Runs that differ in no other way share one training."""
        return False

    def learns(self) -> bool:
        """Whether it fits anything to train. Later steps that ignore texts then go before it."""
        return False

    @abstractmethod
    def apply(self, split: Split, context: Context) -> Split:
        """Return the changed split. Draw randomness from `context.random` alone."""

    def read(self, documents: Documents, context: Context) -> Documents:
        """New texts for a saved model. Default: changed as test is.

        What `apply` learned and put into `context.kept` is there again.
        """
        from czbench.execute.perturbing import as_test

        return as_test(self, documents, context)


class Metric(Step):
    """A figure computed from a run's test predictions."""

    @abstractmethod
    def compute(self, predictions: Predictions) -> float | Mapping[str, float]:
        """One value, or several by name."""
