"""Reading a config file as people type it, within the stated limits."""

import re
from pathlib import Path
from typing import Any

import yaml

from foldwise import limits
from foldwise.config.dataset import NAMING_COLUMNS
from foldwise.errors import InputError, refusing

_TAG = "tag:yaml.org,2002:"
# These name columns and labels, so `positive: yes` and `drop: [01]` mean just that text.
_TEXT_KEYS = frozenset([*NAMING_COLUMNS, "positive", "sheet", "missing", "not_missing"])


class _Loader(yaml.SafeLoader):
    """Also reads `1e-3` as a number and `None` as null, as people who write Python expect."""


_Loader.add_implicit_resolver(
    f"{_TAG}float", re.compile(r"^[-+]?(\d+\.?\d*|\.\d+)[eE][-+]?\d+$"), list("-+.0123456789")
)
_Loader.add_implicit_resolver(f"{_TAG}null", re.compile("^None$"), ["N"])


def read_yaml(path: Path) -> dict[str, Any]:
    text = _read_text(path)
    try:
        _refuse_deep_nesting(text, path)
        loader = _Loader(text)
        root = loader.get_single_node()
        if not isinstance(root, yaml.MappingNode):
            raise InputError(
                f"{path.name} holds no settings. `foldwise init` writes a config. If it is data, "
                "save it as CSV, xlsx or Parquet."
            )
        _prepare_nodes(root, path)
        return loader.construct_document(root)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}," if error.problem_mark else ""
        raise InputError(
            f"{path.name}{line} is not valid YAML: {error.problem}. "
            "Indent with spaces, and put quotes around text with special characters."
        ) from error
    except InputError:
        raise
    except (yaml.YAMLError, ValueError) as error:
        raise InputError(f"{path.name} is not valid YAML: {error}") from error


def _read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            raw = file.read(limits.CONFIG_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    if len(raw) > limits.CONFIG_BYTES:
        raise InputError(f"{path.name} is over the limit of {limits.CONFIG_BYTES:,} bytes.")
    if raw.isascii():  # spares every start of the command the import
        return raw.decode()
    from ftfy import guess_bytes

    with refusing(f"{path.name} is not text", "Save it as UTF-8."):
        return guess_bytes(raw)[0]


def _too_deep(path: Path) -> InputError:
    return InputError(f"{path.name} is nested past the limit of {limits.CONFIG_DEPTH} levels.")


def _refuse_deep_nesting(text: str, path: Path) -> None:
    """Refuse deep nesting from the parser's events, since composing them recurses."""
    depth = 0
    for event in yaml.parse(text, _Loader):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > limits.CONFIG_DEPTH:
            raise _too_deep(path)


def _prepare_nodes(root: yaml.Node, path: Path) -> None:
    """Keep names and labels as text, and refuse repeated keys and aliases that explode."""
    waiting: list[tuple[yaml.Node, tuple[str, ...]]] = [(root, ())]
    for node, keys in waiting:
        if len(keys) > limits.CONFIG_DEPTH:
            raise _too_deep(path)
        if len(waiting) > limits.CONFIG_VALUES:
            raise InputError(f"{path.name} is over the limit of {limits.CONFIG_VALUES:,} values.")
        if node.tag.removeprefix(_TAG) in ("set", "binary"):
            raise InputError(f"{path.name}, line {node.start_mark.line + 1}: write a list or text.")
        if isinstance(node, yaml.SequenceNode):
            waiting += [(item, (*keys, "")) for item in node.value]
        elif isinstance(node, yaml.MappingNode):
            _prepare_keys(node, path)
            waiting += [(value, (*keys, key.value)) for key, value in node.value]
        elif node.tag == f"{_TAG}timestamp" or _is_label(node.value, keys):
            node.tag = f"{_TAG}str"


def _prepare_keys(mapping: yaml.MappingNode, path: Path) -> None:
    seen = set()
    for key, _ in mapping.value:
        place = f"{path.name}, line {key.start_mark.line + 1}"
        if not isinstance(key, yaml.ScalarNode):
            raise InputError(f"{place}: a key must be a plain name.")
        if key.tag == f"{_TAG}merge":
            continue
        if key.value in seen:
            raise InputError(f"{place}: {key.value!r} appears twice. Remove or rename one.")
        seen.add(key.value)
        key.tag = f"{_TAG}str"


def _is_label(value: str, keys: tuple[str, ...]) -> bool:
    in_dataset = keys[0] == "datasets" and not _TEXT_KEYS.isdisjoint(keys[2:])
    is_listed = keys[-1] == ""  # `missing: [null]` means the word
    return in_dataset and (is_listed or value not in ("", "~", "null"))
