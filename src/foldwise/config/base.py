"""What every section of the config shares."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, model_validator

from foldwise.errors import suggest


class Section(BaseModel):
    """A part of the config that refuses unknown keys, with a suggestion."""

    model_config = ConfigDict(
        extra="forbid",
        use_attribute_docstrings=True,
        coerce_numbers_to_str=True,
        defer_build=True,
        ser_json_inf_nan="constants",  # `C: .inf` must not reach a job as null
    )

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        if given is None:  # `tree:` with nothing under it
            return {}
        if isinstance(given, dict):
            problems = [
                f"There is no key {key!r}. {suggest(str(key), cls.model_fields)}"
                for key in given
                if key not in cls.model_fields
            ]
            if problems:
                raise ValueError(" ".join(problems))
        return given


def as_list(given: Any) -> Any:
    if given is None:
        return []
    return given if isinstance(given, list | tuple) else [given]


Names = Annotated[list[str], BeforeValidator(as_list, json_schema_input_type=list[str] | str)]
