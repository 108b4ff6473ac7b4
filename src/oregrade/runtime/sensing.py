"""From samples to a graph's features, as a manifest prescribes."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from oregrade.runtime.manifest import Manifest
from oregrade.samples import Floats, Indices, Samples
from oregrade.sensors.lines import Prepared, prepare
from oregrade.sensors.spectra import explain_missing_lines, with_net_lines


def measure(manifest: Manifest, samples: Samples) -> Prepared:
    """The inputs or channels, as the instrument that was calibrated would have read them."""
    if manifest.spectrum:
        values, faults = manifest.spectrum.measure(samples)
        prepared = Prepared(values, faults, np.full(len(samples), "", dtype=object))
    elif manifest.pictures:
        prepared = manifest.pictures.measure(samples)
    elif manifest.net_lines:
        phase = manifest.settings.phase
        prepared = prepare(with_net_lines(samples, manifest.net_lines, phase), manifest.inputs)
        explain_missing_lines(samples, prepared.features, prepared.faults, phase)
    else:
        prepared = prepare(samples, manifest.inputs)
    if samples.spectra is not None and (damage := samples.find("damage")) and damage.kind == "text":
        unread = (damage.values != "") & (prepared.faults != "")
        prepared.faults[unread] = damage.values[unread]
    if manifest.transfer:
        prepared = replace(prepared, features=manifest.transfer.correction(prepared.features))
    return prepared


def usable_blocks(
    manifest: Manifest, samples: Samples, prepared: Prepared
) -> Iterator[tuple[Indices, Floats]]:
    """The usable rows and their values. A network's tiles are large, so they come one at a time."""
    rows = np.flatnonzero(prepared.faults == "")
    if not (manifest.pictures and manifest.tile_side):
        yield rows, prepared.features if len(rows) == len(samples) else prepared.features[rows]
        return
    assert samples.pictures is not None
    for row in rows.tolist():
        tiles = manifest.pictures.preparation.tiles(samples.pictures[row], manifest.tile_side)
        yield np.array([row]), np.append(prepared.features[row], tiles.astype(float))[None]


def graph_features(manifest: Manifest, measured: Floats) -> Floats:
    return manifest.spectrum.features(measured) if manifest.spectrum else measured
