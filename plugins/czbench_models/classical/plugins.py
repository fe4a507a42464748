"""The classical models' options."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping
from importlib import import_module
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

from pydantic import model_validator

import czbench
from czbench import PartOfSpeech, Predictor, option
from czbench_models.classical.options import LinearModel

if TYPE_CHECKING:
    from pathlib import Path

    from czbench import Analyser, Labelled, ModelContext, State
    from czbench_models.classical.reading import Reading


class NgramModel(LinearModel):
    libraries = ("scikit-learn", "scipy")
    precision: ClassVar[str] = "fp64"

    word_ngrams: int = option(2, "Longest word n-gram; 0 for none.", ge=0, le=8)
    char_ngrams: int = option(4, "Longest character n-gram; 0 for none.", ge=0, le=12)
    min_df: int = option(2, "Training texts that an n-gram must occur in.", ge=1)
    lowercase: bool = option(True, "Lower-case the texts first.")
    char_diacritics: bool = option(
        False, "Keep diacritics in character n-grams too. Word n-grams always keep them."
    )
    lemmas: Literal["none", "morphodita", "simplemma"] = option(
        "none", "Read lemmas from this tool in place of word forms. Negation is kept."
    )
    pos: tuple[PartOfSpeech, ...] = option((), "Keep only these parts of speech, by MorphoDiTa.")
    tagger: str | None = option(
        None, "A MorphoDiTa .tagger file. Default: the official one, downloaded.", min_length=1
    )
    remove_stop_words: bool = option(False, "Leave out function words, but no negations.")
    select: Literal["df", "mi", "ig", "chi2", "gss"] | None = option(
        None,
        "Keep the best features by document frequency, mutual information, information gain, "
        "chi-square or the GSS coefficient.",
    )
    features: int = option(4000, "How many features `select` keeps.", ge=1)

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if not (self.word_ngrams or self.char_ngrams):
            raise ValueError("word_ngrams and char_ngrams cannot both be 0.")
        if self.pos and self.lemmas == "simplemma":
            raise ValueError("simplemma has no parts of speech; pos needs lemmas=morphodita.")
        if self.tagger and not self.pos and "lemmas" not in self.model_fields_set:
            raise ValueError("a tagger is used only with lemmas=morphodita or pos=[...].")
        if "features" in self.model_fields_set and not self.select:
            raise ValueError("features needs a method to choose them by, such as select=mi.")
        return self

    def analyser(self) -> Analyser | None:
        if self.pos or self.lemmas == "morphodita":
            return czbench.MorphoDiTa(self.tagger)
        return czbench.Simplemma() if self.lemmas == "simplemma" else None

    def reading(self) -> Reading:
        from czbench_models.classical.reading import Reading

        return Reading(self.analyser(), self.lemmas != "none", self.pos, self.remove_stop_words)

    def revision(self) -> str | None:
        return analyser.revision() if (analyser := self.analyser()) else None

    def prepare(self) -> None:
        # A sweep over lemmas may leave its tagger idle, but a wrong path is still a mistake.
        if analyser := czbench.MorphoDiTa(self.tagger) if self.tagger else self.analyser():
            analyser.check()

    def licences(self) -> Mapping[str, str]:
        return analyser.licences() if (analyser := self.analyser()) else {}

    def carry(self, folder: Path) -> Mapping[str, Any]:
        return {"tagger": analyser.carry(folder) if (analyser := self.analyser()) else None}

    @abstractmethod
    def estimator(self, seed: int) -> Any:
        """An unfitted scikit-learn classifier."""

    def warm_up(self) -> None:
        import_module("czbench_models.classical.features")
        import_module("czbench_models.classical.linear")
        self.estimator(0)

    def fit(self, train: Labelled, dev: Labelled, context: ModelContext) -> Predictor:
        from czbench_models.classical.features import Features
        from czbench_models.classical.linear import fit_linear

        features, estimator = Features(self, context), self.estimator(context.seed)
        matrix = features.fit_transform(train)
        context.note(precision=self.precision)
        return fit_linear(self, estimator, matrix, features, train, context)

    def load(self, state: State, folder: Path, context: ModelContext) -> Predictor:
        from czbench_models.classical.features import Features
        from czbench_models.classical.linear import Fitted

        return Fitted.load(Features(self, context).load(state["features"]), state)


class NaiveBayes(NgramModel):
    """Multinomial naive Bayes on word and character n-grams."""

    name = "naive-bayes"
    task_defaults = {"multi-label": {"alpha": 0.003, "balanced": False}}

    alpha: float = option(0.1, "Additive smoothing.", gt=0)
    balanced: bool = option(True, "Give every class the same prior.")

    def estimator(self, seed: int) -> Any:
        from sklearn.naive_bayes import MultinomialNB

        return MultinomialNB(alpha=self.alpha, fit_prior=not self.balanced)


class _Regularised(NgramModel):
    c: float = option(1.0, "Inverse strength of the regularisation.", gt=0)
    balanced: bool = option(True, "Weigh rare classes up, which suits macro-F1.")

    @property
    def weights(self) -> str | None:
        return "balanced" if self.balanced else None


class MaxEnt(_Regularised):
    """Maximum entropy (logistic regression) on word and character n-grams."""

    name = "maxent"
    precision = "fp32"
    task_defaults = {"multi-label": {"c": 100.0, "word_ngrams": 1}}

    def estimator(self, seed: int) -> Any:
        from czbench_models.classical.softmax import SoftmaxRegression

        return SoftmaxRegression(self.c, self.weights, seed)


class Svm(_Regularised):
    """A linear support vector machine on word and character n-grams."""

    name = "svm"
    task_defaults = {"multi-label": {"c": 3.0, "word_ngrams": 1}}
    c: float = 0.2

    def estimator(self, seed: int) -> Any:
        from sklearn.svm import LinearSVC

        # liblinear's own tolerance. scikit-learn's 1e-4 takes twice as long for the same dev score.
        return LinearSVC(C=self.c, class_weight=self.weights, dual=True, tol=0.1, random_state=seed)
