"""A dataset's `forecast`: how far ahead it is predicted, and what is known of its past."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from foldwise.config.base import Names, Section, as_list
from foldwise.config.durations import Length

NAIVE = "naive"
SEASONAL_NAIVE = "seasonal_naive"
NAIVE_MODELS = (NAIVE, SEASONAL_NAIVE)  # foldwise adds them to a forecast, as the ones to beat


class Forecast(Section):
    """Lengths are durations such as 14d or 3mo for dates, or else in the time column's units."""

    horizon: Length
    """A prediction for time t knows the targets up to t - horizon."""
    series: Names = Field(default_factory=list)
    """The columns that tell the series apart, such as the shop. They stay features."""
    season: Length | None = None
    """After how long the pattern repeats. It adds the model `seasonal_naive`."""
    lags: Annotated[
        list[Length], BeforeValidator(as_list, json_schema_input_type=list[Length] | Length)
    ] = Field(default_factory=list)
    """Each adds a feature: the series' target that long before. None is below the horizon."""

    @property
    def naive_models(self) -> tuple[str, ...]:
        return NAIVE_MODELS if self.season else (NAIVE,)
