"""How large each network is, and how long it trains."""

from dataclasses import dataclass, replace

WEIGHTINGS = ("mgda", "equal")


@dataclass(frozen=True)
class Preset:
    side: int | None  # of a tile, in pixels; None for a table
    width: int  # channels in the first layer, or the length of a token
    hidden: int  # units in each hidden layer of a head
    batch: int
    rate: float
    epochs: int
    halve_every: int | None = None  # epochs between halvings of the rate
    patience: int | None = None  # epochs without a better held-out loss before stopping
    steps: int | None = None  # batches an epoch, which bounds the time; None for a full pass
    # He's larger starting weights, without which a narrow network learns slowly. At the paper's
    # size they saturate the softmax within three steps, and nothing is ever learnt.
    he: bool = False


_PAPER = Preset(side=224, width=64, hidden=1024, batch=32, rate=1e-3, epochs=300, halve_every=30)
_QUICK = replace(
    _PAPER, side=32, width=16, hidden=128, epochs=40, halve_every=8, patience=12, steps=30, he=True
)
_PAPER_TABLE = Preset(side=None, width=32, hidden=32, batch=16, rate=1e-3, epochs=50)
_QUICK_TABLE = replace(_PAPER_TABLE, halve_every=10, patience=15, steps=20)

PRESETS = {
    "quick": {"lightvgg": _QUICK, "resnet18": _QUICK, "transformer": _QUICK_TABLE},
    "paper": {"lightvgg": _PAPER, "resnet18": _PAPER, "transformer": _PAPER_TABLE},
}
