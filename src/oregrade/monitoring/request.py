"""What a user asks of a replay."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Request:
    """The arguments of `oregrade replay`."""

    time: str
    target: str
    inputs: tuple[str, ...]
    by: str | None
    assay_time: str | None
    reported: str | None
    composite: str | None
    assay_delay: str
    warm_up: str
    lag: Mapping[str, str]  # by stream, or under "" for all
    time_zone: str | None
    model: str
