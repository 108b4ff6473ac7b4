"""A closed-form calibration as text to type into an analyser or Excel."""

from collections.abc import Mapping

from oregrade.errors import InputError
from oregrade.runtime.manifest import Manifest, Target, Term
from oregrade.sensors.lines import Input

EXCEL_FORMULA_LENGTH = 8192


def equation_text(manifest: Manifest) -> str:
    """Each target's equation by input name, and as an Excel formula."""
    if manifest.spectrum or manifest.pictures or manifest.transfer:
        what = "that was transferred" if manifest.transfer else "for spectra or photographs"
        raise InputError(f"A calibration {what} has no equation to type in. Export it to .onnx.")
    for target in manifest.targets:
        if target.equation is None:
            raise InputError(
                f"The {target.model} model for {target.name} has no equation. Export to .onnx, or "
                "calibrate with --model line, compton, lucas-tooth, ridge or pls."
            )
    used = {name for t in manifest.targets for term in t.equation or [] for name in term.powers}
    inputs = [spec for spec in manifest.inputs if spec.name in used]
    cells = {spec.name: f"{_column_letters(index)}2" for index, spec in enumerate(inputs)}
    lines = []
    for target in manifest.targets:
        unit = f", in {target.unit}" if target.unit else ""
        lines += [
            f"# {target.name}{unit}: {target.model}, held-out RMSE "
            f"{target.validation.overall.rmse:.4g}, assayed from {target.lowest:g} to "
            f"{target.highest:g}",
            f"{target.name} = {_formula(target, {name: _symbol(name) for name in used})}",
            "",
        ]
    for total in manifest.totals:
        parts = " + ".join(total.targets)
        lines += [f"# Then multiply each part by {total.value:g} / ({parts}), in Excel too.", ""]
    lines.append("# For Excel, put one reading in row 2:")
    lines += [f"#   {cells[spec.name]}: {_description(spec)}" for spec in inputs]
    for target in manifest.targets:
        formula = f"={_formula(target, cells).replace(' ', '')}"
        if len(formula) > EXCEL_FORMULA_LENGTH:
            formula = "# This equation is too long for one Excel formula."
        lines += [f"# {target.name}:", formula]
    lines += ["", "# An equation gives no interval, and cannot tell when it is extrapolating."]
    return "\n".join(lines) + "\n"


def _formula(target: Target, symbols: Mapping[str, str]) -> str:
    text = " ".join(_term(term, symbols) for term in target.equation or []).removeprefix("+ ")
    if target.floor is not None:
        text = f"MAX({target.floor:g}, {text})"
    if target.ceiling is not None:
        text = f"MIN({target.ceiling:g}, {text})"
    return text


def _term(term: Term, symbols: Mapping[str, str]) -> str:
    factors = "".join(
        f" {'*' if power > 0 else '/'} {symbols[name]}" * abs(power)
        for name, power in term.powers.items()
    )
    return f"{'-' if term.coefficient < 0 else '+'} {abs(term.coefficient):.15g}{factors}"


def _symbol(name: str) -> str:
    return name if name.isidentifier() else f"[{name}]"


def _description(spec: Input) -> str:
    text = f"{spec.name}, in {spec.unit}" if spec.unit else spec.name
    if spec.blank_fill is not None:
        text += f"; if blank, enter {spec.blank_fill:.15g}"
    if spec.below_fill is not None:
        text += f"; if below detection, enter half the limit, or else {spec.below_fill:.15g}"
    return text


def _column_letters(index: int) -> str:
    rest, letter = divmod(index, 26)
    return (_column_letters(rest - 1) if rest else "") + chr(ord("A") + letter)
