"""What a transfer to a second instrument achieved."""

import json

from oregrade.reports.summary import wrapped
from oregrade.reports.wording import amount, figure, transfer_verdict
from oregrade.runtime.manifest import Manifest


def transfer_json(manifest: Manifest) -> str:
    assert manifest.transfer is not None
    return json.dumps(manifest.transfer.model_dump(exclude={"correction"}), indent=2)


def transfer_text(manifest: Manifest) -> str:
    transfer = manifest.transfer
    assert transfer is not None
    blocks = [
        f"Method: {transfer.method}, chosen by leaving out each of {transfer.samples} samples."
    ]
    for target in manifest.targets:
        error = transfer.targets[target.name]
        methods = "; ".join(f"{name} {figure(value)}" for name, value in error.methods.items())
        sentences = (
            f"{transfer_verdict(manifest, target)[1]} The instruments' grades differed by "
            f"{amount(error.before, target)} (RMSE), and now by {amount(error.after, target)}. "
            f"By method: {methods}."
        )
        blocks.append(f"{target.name}:\n{wrapped(sentences, '  ')}")
    return "\n\n".join([*blocks, *(wrapped(f"Note: {note}", "") for note in transfer.notes)])
