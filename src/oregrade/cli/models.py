"""`oregrade models`: list what `--model` takes."""


def models() -> None:
    """List the models that calibrate can use."""
    from oregrade.calibration.recipes import SUMMARIES

    width = max(map(len, SUMMARIES))
    for name, summary in SUMMARIES.items():
        print(f"{name:{width}}  {summary}")
