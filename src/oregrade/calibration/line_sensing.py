"""Named inputs: a table's columns, or the net lines of raw XRF spectra."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from oregrade.calibration import roles
from oregrade.calibration.campaign import Campaign
from oregrade.calibration.domain import Box, Domain
from oregrade.calibration.inputs import choose_inputs
from oregrade.calibration.lineup import for_target
from oregrade.calibration.recipes import Layout
from oregrade.errors import InputError, listing, suggestion
from oregrade.runtime.manifest import Settings, Target
from oregrade.samples import Cell, Column, Floats, Indices, Mask, NameIndex, Samples
from oregrade.sensors.lines import Input, Lines
from oregrade.sensors.net_lines import NetLines
from oregrade.sensors.spectra import count_rates, explain_missing_lines, spectra_of, with_net_lines
from oregrade.units import conversion

MOST_DOMAIN_ROWS = 5000
COMPARED_ROWS = 1000


class LineSensing:
    def __init__(self, campaign: Campaign, from_spectra: bool) -> None:
        self.settings = settings = campaign.settings
        samples, patterns = campaign.samples, settings.inputs
        self.net_lines = _find_lines(samples, settings) if from_spectra else None
        if self.net_lines:
            samples = with_net_lines(samples, self.net_lines, settings.phase)
            patterns = tuple(self.net_lines.names)
        copies = _copies_of_assays(samples, campaign) - campaign.reserved
        columns, self.notes = choose_inputs(
            samples, patterns, campaign.reserved | copies, campaign.assays_apart
        )
        if copies:
            self.notes.append(f"Never an input, being the assays again: {listing(sorted(copies))}.")
        self.names = [column.name for column in columns]
        self.lines = lines = Lines.of(columns)

        open_gaps = lines.cells == Cell.ABOVE
        for target, assays in campaign.assays.items():
            # A guess at the own line is a guess at the grade, unless blank is seen to mean low.
            own = self.layout(target).own
            if own is not None:
                blank = lines.cells[:, own] == Cell.BLANK
                if not (lines.blank_is_low(own) and _are_lean(assays, blank)):
                    open_gaps[:, own] |= blank
        self.faults = lines.faults(open_gaps)
        if self.net_lines:
            explain_missing_lines(campaign.samples, lines.values, self.faults, settings.phase)
        self.usable = np.flatnonzero(self.faults == "")
        self.features = self.features_learnt_from(self.usable)
        if gapped := [self.names[k] for k in lines.gapped if lines.cells[self.usable, k].any()]:
            self.notes.append(
                f"Blank or below-detection cells were filled in: {listing(gapped, 20)}."
            )
        if not campaign.assays_apart:
            self.notes += _kin_of_targets(self.names, settings.targets)

    def features_learnt_from(self, rows: Indices) -> Floats:
        return self.lines.filled(*self.lines.usual_fills(rows))

    def layout(self, target: str) -> Layout:
        settings, names = self.settings, self.names
        compton = self._position(settings.compton or roles.compton_line(names))
        if compton is not None and np.any(self.lines.values[:, compton] <= 0):
            compton = None
        own = self._position(
            for_target(settings.own_lines, target) or roles.own_line(target, names)
        )
        return Layout(own, compton, self._position(roles.total_counts(names)), settings.seed)

    def _position(self, name: str | None) -> int | None:
        if name is None:
            return None
        found = NameIndex(self.names, [None] * len(self.names)).named(name)
        if len(found) != 1:
            raise InputError(f"'{name}' is not one of the inputs. {suggestion(name, self.names)}")
        return found[0]

    def fit_domain(self, X: Floats, seed: int) -> Domain:
        return Domain.fit(X[:: len(X) // MOST_DOMAIN_ROWS + 1], seed)

    def fit_box(self, X: Floats, y: Floats) -> Box:
        return Box.fit(X, y)

    def nudges(self, X: Floats) -> dict[str, Floats]:
        return dict(zip(self.names, np.diag(X.std(axis=0)), strict=True))

    def manifest_fields(self, targets: Sequence[Target], views: Sequence[Any]) -> dict[str, Any]:
        """A gap is filled in a new reading only where training had the same, so none is hidden."""
        lines, rows = self.lines, self.usable
        blank, below = lines.usual_fills(rows)
        inputs = []
        for index, column in enumerate(lines.columns):
            values, cells = self.features[rows, index], lines.cells[rows, index]
            spec = Input(
                name=column.name, unit=column.unit, lowest=values.min(), highest=values.max()
            )
            fills: dict[str, Any] = {}
            if np.any(cells == Cell.BELOW):
                fills["below_fill"] = float(below[index])
            if np.any(cells == Cell.BLANK):
                fills["blank_fill"] = float(blank[index])
                fills["blank_matters"] = not lines.blank_is_low(index) and any(
                    t.influence.get(column.name, 0) > t.validation.overall.rmse for t in targets
                )
            inputs.append(spec.model_copy(update=fills))
        return {"inputs": inputs, "net_lines": self.net_lines}


def _copies_of_assays(samples: Samples, campaign: Campaign) -> set[str]:
    """Columns that repeat a target's values, whatever their name."""
    copies = set()
    for assays in campaign.assays.values():
        rows = np.flatnonzero(assays.cells == Cell.MEASURED)[:COMPARED_ROWS]
        for column in samples.columns:
            factor = conversion(column.unit, assays.unit)
            if column.kind == "number" and factor and len(np.unique(assays.values[rows])) > 2:
                equal = np.isclose(column.values[rows] * factor, assays.values[rows], 1e-9, 0)
                if equal[assays.values[rows] != 0].mean() > 0.8:
                    copies.add(column.name)
    return copies


def _are_lean(assays: Column, rows: Mask) -> bool:
    """Whether nearly all of these rows assay below what is usual for the others."""
    grades = np.where(assays.cells == Cell.BELOW, -np.inf, assays.values)
    these, others = grades[rows & ~np.isnan(grades)], grades[~rows & ~np.isnan(grades)]
    if not (len(these) and len(others)):
        return False
    return bool(np.mean(these <= np.quantile(others, 0.5, method="nearest")) >= 0.9)


def _find_lines(samples: Samples, settings: Settings) -> NetLines:
    from oregrade.calibration.line_finding import find_lines

    column = samples.find("phase")
    phases = np.unique(column.values).tolist() if column and column.kind == "number" else []
    if settings.phase not in phases and (len(phases) > 1 or settings.phase is not None):
        raise InputError(
            f"{samples.source} has the phases {listing(f'{p:g}' for p in phases) or 'of none'}, "
            "and a calibration is for one beam. Choose it with --phase."
        )
    rates, axis = count_rates(samples, settings.phase), spectra_of(samples).axis
    rates = rates[~np.isnan(rates).all(axis=1)]
    if not len(rates):
        raise InputError(f"{samples.source}: no spectrum has counts and a live time.")
    elements = [element for name in settings.targets if (element := roles.element_of(name))]
    return find_lines(rates, axis, elements)


def _kin_of_targets(inputs: Sequence[str], targets: Sequence[str]) -> list[str]:
    prefixes = tuple(name.partition("_")[0] + "_" for name in targets if "_" in name[1:])
    kin = [name for name in inputs if name.startswith(prefixes)]
    if not kin or len(kin) == len(inputs):
        return []
    return [
        f"Named like the target: {listing(kin)}. If those inputs are assays, they leak the answer, "
        "and the errors above are too good."
    ]
