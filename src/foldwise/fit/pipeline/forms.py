"""The table of input forms: the ways in which a learner can be given its rows."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix

from foldwise.config.model import ModelConfig
from foldwise.fit.catalog import is_builtin, learner_entry
from foldwise.fit.estimators import imputes, takes_sparse
from foldwise.fit.inputs import Inputs
from foldwise.fit.pipeline.frames import frame_maker, reads_columns, reads_documents
from foldwise.fit.pipeline.state import StepState
from foldwise.fit.transforms import CommonLevels, SparseRows, TextAlone
from foldwise.learners.inputs import NativeMixin, categorical_mask


def _none(state: StepState, learner: Any) -> Any:
    return np.broadcast_to(0.0, (len(state.data.inputs), len(state.features)))


def _native(state: StepState, learner: Any) -> Any:
    if not learner_entry(state.model).readable:  # rules and trees keep the user's units
        state.scale()
    state.densify()
    state.add_words(as_flags=True)
    return state.data.inputs.matrix()


def _matrix(state: StepState, learner: Any) -> Any:
    model = state.model
    sparse = model.input != "matrix" and (model.input == "sparse" or takes_sparse(learner))
    return state.numbers(learner_entry(model).takes == "scaled", imputes(learner), sparse)


def _sparse(state: StepState, learner: Any) -> Any:
    X = csr_matrix(_matrix(state, learner))
    state.sparse_steps += (len(state.transforms),)
    state.transforms.append(SparseRows())
    return X


def _frame(state: StepState, learner: Any) -> Any:
    state.scale()
    state.densify()
    entry = learner_entry(state.model)
    encodes_itself = not is_builtin(state.model) and reads_columns(learner, state.basis.inputs)
    if entry.most_levels:  # it takes no text, and each category costs it more time than a number
        state.add_words(as_flags=False)
    if not encodes_itself and categorical_mask(state.features).any():
        X = state.basis.inputs.matrix()
        step = CommonLevels.learned(X, state.features, entry.most_levels)
        state.advance(step, step.transform(X), state.features)
    inputs = state.data.inputs
    state.transforms.append(maker := frame_maker(learner if encodes_itself else None, inputs))
    return maker.transform_with(inputs.matrix(), inputs.texts())


def _text(state: StepState, learner: Any) -> Any:
    inputs = state.data.inputs
    state.transforms.append(step := TextAlone(next(iter(inputs.text))))
    return step.transform_with(None, inputs.texts())


def _given(state: StepState, learner: Any) -> Any:
    return state.data.inputs.as_given()


# Each makes the learner's training input, and adds to the state's transforms what new rows need.
FORMS: dict[str, Callable[[StepState, Any], Any]] = {
    "none": _none,
    "native": _native,
    "matrix": _matrix,
    "sparse": _sparse,
    "frame": _frame,
    "text": _text,
    "given": _given,
}


def form_of(model: ModelConfig, learner: Any, inputs: Inputs) -> str:
    """The form that `input` names. `auto` is the catalog's for a built-in learner, else a guess."""
    takes = learner_entry(model).takes
    if takes == "nothing":
        return "none"
    if model.pickle and inputs.given is not None:
        return "given"
    if takes == "columns" or isinstance(learner, NativeMixin):
        return "native" if model.input in ("auto", "frame") else model.input
    if model.input != "auto":
        return model.input
    if is_builtin(model):
        return "matrix"
    if inputs.text and reads_documents(learner):
        return "text"
    return "frame" if reads_columns(learner, inputs) else "matrix"
