"""What a calibration file says about itself. A released field keeps its name and meaning."""

from datetime import UTC, datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from oregrade.runtime.classes import Classes
from oregrade.sensors.correction import Correction
from oregrade.sensors.lines import Input
from oregrade.sensors.net_lines import NetLines
from oregrade.sensors.picture_checks import Pictures
from oregrade.sensors.spectra import Spectrum

FORMAT = 1
COVERAGE = 0.9
FEWEST_FOR_CONFORMAL = 9  # the largest of n errors covers n / (n + 1)


class Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class Statistics(Record):
    """Errors (predicted minus assay) over measured assays. None marks what is undefined."""

    n: int  # readings
    samples: int
    rmse: float
    mae: float
    r2: float | None
    bias: float
    sep: float | None
    rpd: float | None
    rpiq: float | None
    max_error: float
    slope: float | None
    accuracy: float | None
    coverage: float | None
    half_widths: tuple[float, float] | None  # of the narrowest and the widest tenth of intervals
    mean_rmse: float  # of always answering the training mean
    skill: bool


class Contender(Record):
    """One model's showing on the same held-out folds as every other's."""

    model: str
    rmse: float
    mae: float
    r2: float | None
    seconds: float  # for one fit
    details: dict[str, float] = {}  # such as the count of nodes, as a mean over the folds


class Validation(Record):
    method: str
    overall: Statistics
    streams: dict[str, Statistics] = {}
    comparison: list[Contender] = []


class Term(Record):
    coefficient: float
    powers: dict[str, int]  # by input; none for the intercept


class AssayCounts(Record):
    measured: int
    below_detection: int
    over_range: int
    missing: int
    excluded: int


class Training(Record):
    """One target's part in a network's training, by epoch. Losses are shares of its range."""

    model: str
    kept_epoch: int
    training_loss: list[float]
    held_out_loss: list[float]
    task_weight: list[float]


class Target(Record):
    name: str
    unit: str | None
    model: str
    chosen: dict[str, float | int | str]  # what tuning settled on, or the blend's weights
    own_line: str | None
    lowest: float
    highest: float
    mean: float
    floor: float | None  # no grade is given below this
    ceiling: float | None
    assays: AssayCounts
    laboratory_error: float | None
    influence: dict[str, float]  # the grade's change for one standard deviation of each input
    equation: list[Term] | None
    classes: Classes | None = None
    training: list[Training] = []
    validation: Validation


class Total(Record):
    """Targets whose assays, and so whose grades, always sum to `value`."""

    targets: list[str]
    value: float


class Settings(Record):
    """Everything that the user asked for, enough to calibrate again."""

    targets: tuple[str, ...]
    inputs: tuple[str, ...] = ()
    group: str | None = None
    time: str | None = None
    by: str | None = None
    model: str = "auto"
    compare: tuple[str, ...] = ()
    own_lines: dict[str, str] = {}
    compton: str | None = None
    exclude: tuple[str, ...] = ()
    classes: dict[str, Classes] = {}
    axis_unit: str | None = None
    ranges: tuple[str, ...] = ()
    preprocess: str | None = None
    phase: int | None = None
    images: str | None = None
    region: str | None = None
    white: str | None = None
    preset: str = "quick"
    weighting: str = "mgda"
    folds: int | None = None
    repeats: int = 1
    seed: int = 0


class TransferError(Record):
    """How far the second instrument's grades are from the first's, each sample left out in turn."""

    before: float
    after: float
    methods: dict[str, float]
    slope: float
    bias: float
    rmse: float  # against assays: the calibration's and the chosen method's together


class Transfer(Record):
    method: str
    sources: list[str]
    samples: int
    correction: Correction
    targets: dict[str, TransferError]
    notes: list[str]


def now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)


def _this_release() -> str:
    from importlib.metadata import version

    return f"oregrade {version('oregrade')}"


class Provenance(Record):
    """Where any `.ogc` file came from."""

    written_by: str = Field(default_factory=_this_release)
    created: datetime = Field(default_factory=now)
    sources: list[str]
    data_hash: str
    id_column: str | None


class Manifest(Provenance):
    format: int = FORMAT
    kind: Literal["calibration"] = "calibration"
    inputs: list[Input] = []  # named columns; none for a spectrum's channels
    net_lines: NetLines | None = None  # how raw XRF spectra give those columns
    spectrum: Spectrum | None = None
    pictures: Pictures | None = None  # how photographs give the inputs
    tile_side: int | None = Field(None, ge=1, le=224)  # if a network reads their tiles too
    transfer: Transfer | None = None  # from the instrument that `targets` describe
    targets: list[Target] = Field(min_length=1)
    totals: list[Total] = []
    settings: Settings
    notes: list[str]

    def rmse(self, target: Target) -> float:
        """The error to expect on the instrument that this file is for."""
        if self.transfer:
            return self.transfer.targets[target.name].rmse
        return target.validation.overall.rmse

    def has_skill(self, target: Target) -> bool:
        overall = target.validation.overall
        return overall.skill and self.rmse(target) < overall.mean_rmse

    @property
    def width(self) -> int:
        """The columns of the graph's `features`."""
        if self.pictures and self.tile_side:
            rows, columns = self.pictures.preparation.grid
            return len(self.inputs) + rows * columns * self.tile_side**2 * 3
        return self.spectrum.width if self.spectrum else len(self.inputs)
