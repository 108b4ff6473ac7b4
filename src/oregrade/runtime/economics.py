"""The terms on which a sorting rule is judged. The fields are the keys of the economics file."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

LARGEST = 1e15  # far above any price or measurement, and far below where sums overflow

Share = Annotated[float, Field(ge=0, le=1, strict=True)]
Amount = Annotated[float, Field(ge=0, le=LARGEST, strict=True)]
Positive = Annotated[float, Field(gt=0, le=LARGEST, strict=True)]


class Terms(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Element(Terms):
    """An assay that is paid for or penalised, in money per tonne of product per unit of grade."""

    price: Amount = 0
    penalty: Amount = 0
    per: Literal["g", "oz", "lb", "kg", "t"] | None = None  # or else per this mass of the element
    recovery: Share = 1
    payable: Share = 1


class Fines(Terms):
    """What the screen takes out ahead of the sorter."""

    share: Annotated[float, Field(ge=0, lt=1, strict=True)] = 0
    grade_factor: Amount | dict[str, Amount] = 1.0  # their grade over the rocks'
    to: Literal["plant", "waste"] = "plant"


class Sizes(Terms):
    column: str
    shares: dict[str, Share]  # of the whole feed, fines included


class Economics(Terms):
    value: Amount | None = None
    process_cost: Amount | None = None
    reject_cost: Annotated[float, Field(ge=-LARGEST, le=LARGEST, strict=True)] = 0
    sort_cost: Amount = 0
    elements: dict[str, Element] = Field(default={}, max_length=10)
    accept_efficiency: Share = 1
    reject_efficiency: Share = 1
    fines: Fines = Fines()
    sizes: Sizes | None = None
    throughput: Positive | None = None
    hours_per_year: Annotated[float, Field(gt=0, le=8784, strict=True)] = 7000
    currency: str = Field(default="$", max_length=8)
    head_grade: Positive | None = None
    min_product_grade: Positive | None = None
    min_recovery: Share | None = None
    max_mass_pull: Share | None = None

    @property
    def priced(self) -> bool:
        return self.value is not None or any(e.price for e in self.elements.values())

    @property
    def constrained(self) -> bool:
        return (self.min_product_grade, self.min_recovery, self.max_mass_pull) != (None,) * 3

    @model_validator(mode="after")
    def _hang_together(self) -> Self:
        if self.priced and self.process_cost is None:
            raise ValueError("a price needs the cost of processing a tonne: give --process-cost")
        penalised = any(element.penalty for element in self.elements.values())
        costed = self.process_cost is not None or self.reject_cost or self.sort_cost or penalised
        if costed and not self.priced:
            raise ValueError("costs need a price: give --value, or an element with a price")
        if self.accept_efficiency + self.reject_efficiency <= 1:
            raise ValueError(
                "accept_efficiency and reject_efficiency must add up to more than 1, "
                "or the sorter does no better than chance"
            )
        total = self.fines.share + sum(self.sizes.shares.values()) if self.sizes else 1
        if abs(total - 1) > 0.011:
            raise ValueError(f"the shares of the sizes and the fines add up to {total:g}, not 1")
        return self
