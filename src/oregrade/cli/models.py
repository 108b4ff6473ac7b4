"""`oregrade models`: list what `--model` takes."""


def models() -> None:
    """List the models that calibrate can use."""
    from oregrade.calibration.recipes import RECIPES

    width = max(map(len, RECIPES))
    for name, recipe in RECIPES.items():
        print(f"{name:{width}}  {recipe.summary}")
