"""The format of a user's price file."""

from datetime import date
from typing import Annotated

from pydantic import Field

from .documents import Section

Rate = Annotated[float, Field(ge=0, le=100_000, allow_inf_nan=False, strict=True)]
Factor = Annotated[float, Field(gt=0, le=100, strict=True)]
ModelName = Annotated[str, Field(min_length=1)]


class PriceRow(Section):
    model: ModelName
    input: Rate
    output: Rate
    write_5m: Rate | None = None
    write_1h: Rate | None = None
    read: Rate | None = None
    prompt_over: Annotated[int, Field(ge=0, le=10**12)] = 0
    before: date | None = None
    fast_x: Factor | None = None
    us_geo_x: Factor | None = None


class UserPrices(Section):
    prices: tuple[PriceRow, ...] = ()
    aliases: dict[ModelName, ModelName] = Field(default_factory=dict)
