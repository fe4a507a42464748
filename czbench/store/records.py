"""The stored form of a run. `result.schema.json` is generated from these classes."""

import hashlib
from datetime import datetime
from functools import cached_property
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, JsonValue, NonNegativeInt, model_validator

from czbench.plugins.contracts import Role, TaskName

Detail = str | bool | int | float
# A class number, or several of them for multi-label and tagged documents.
StoredLabel = NonNegativeInt | list[NonNegativeInt]


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)


class Component(_Record):
    spec: str = Field(description="The canonical spec.")
    name: str
    options: dict[str, JsonValue] = Field(description="Every option, defaults included.")
    role: Role | None = Field(default=None, description="What a perturbation varies.")


class Data(_Record):
    fingerprint: str = Field(pattern="^[0-9a-f]{64}$", description="SHA-256 of the content.")
    status: Literal["published", "modified", "own"]
    task: TaskName
    classes: tuple[str, ...]
    parents: tuple[str, ...] = Field(default=(), description="The main class of each, if any.")
    folds: int
    given_split: bool
    metric: str
    documents: int
    skipped: dict[str, int] = Field(description="Rows read but not used, by reason.")
    notice: str | None


class Identity(_Record):
    """Everything but the fold and seed that a result depends on."""

    dataset: Component
    model: Component
    perturbations: tuple[Component, ...]
    data: Data
    revision: str | None = Field(
        description="Of checkpoints and other outside files: commits or content digests."
    )
    code: dict[str, str] = Field(description="A digest of the source of each package used.")
    libraries: dict[str, str]

    @property
    def specs(self) -> tuple[str, ...]:
        return self.dataset.spec, self.model.spec, *(step.spec for step in self.perturbations)

    @cached_property
    def digest(self) -> str:
        """Without defaults, so that a field added later leaves stored digests right."""
        return hashlib.sha256(self.model_dump_json(exclude_defaults=True).encode()).hexdigest()[:12]


class Environment(_Record):
    czbench: str
    python: str
    system: str
    processor: str
    cores: int


class Cost(_Record):
    fit_seconds: float
    predict_seconds: float = Field(description="For the test documents.")
    shared_seconds: float = Field(description="What the run's shared work costs with no cache.")
    peak_memory_mb: float = Field(description="Of the whole process while the run lasted.")


class Evaluation(_Record):
    metrics: dict[str, float]
    per_class: dict[str, list[float]] = Field(description="Each list follows `data.classes`.")
    collapsed: bool
    ids: list[NonNegativeInt] = Field(description="Positions of the documents in the corpus.")
    predicted: list[StoredLabel]
    oracle: list[StoredLabel] | None = Field(
        default=None, description="For multi-label data: the best labels, as many as are right."
    )

    @model_validator(mode="after")
    def _one_prediction_each(self) -> Self:
        if not self.ids or {len(self.predicted), len(self.oracle or self.ids)} != {len(self.ids)}:
            raise ValueError("every document needs exactly one prediction")
        return self


class AddedMetric(_Record):
    version: str = Field(description="A digest of the code that computed the values.")
    values: dict[str, float]


class RunResult(_Record):
    """One run of czbench: a dataset, a model, perturbations, a fold and a seed."""

    format: Literal[1] = 1
    created: datetime
    command: str = Field(description="Repeats the run. czbench never executes it.")
    identity: Identity
    version: str = Field(pattern="^[0-9a-f]{12}$", description="A digest of `identity`.")
    fold: NonNegativeInt
    seed: NonNegativeInt
    environment: Environment
    cost: Cost
    n_train: int
    overlap: int = Field(description="Test texts that are also in train or dev.")
    details: dict[str, Detail] = Field(description="The model's notes, such as its precision.")
    perturbation_details: tuple[dict[str, Detail], ...]
    curve: tuple[dict[str, float], ...]
    added_metrics: dict[str, AddedMetric] = Field(default={}, description="By spec.")
    dev: Evaluation = Field(description="Scored against the dev labels as the model saw them.")
    test: Evaluation
    scores_crc32: int = Field(description="Of the values in the file of class scores.")

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if not all(self.identity.data.metric in part.metrics for part in (self.dev, self.test)):
            raise ValueError(f"it has no {self.identity.data.metric}")
        if len(self.perturbation_details) != len(self.identity.perturbations):
            raise ValueError("every perturbation needs its details")
        return self


class Gold(_Record):
    """A corpus's labels, stored once per results folder."""

    format: Literal[1] = 1
    fingerprint: str
    labels: list[StoredLabel]
