"""The networks on simulated Pr and Nd solutions, by processor time on one thread.

Name the tables to print, or none for all: paper, auto, step.
"""

import copy
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import torch
from threadpoolctl import threadpool_limits
from torch import nn

import oregrade
from oregrade.neural.hardware import Hardware
from oregrade.neural.learner import Learner
from oregrade.neural.mgda import min_norm_weights
from oregrade.neural.network import build
from oregrade.neural.presets import PRESETS
from oregrade.neural.regressor import Design
from oregrade.simulate.solutions import REGION, WHITE, mixtures, solution_crops, write_solutions

SEEDS = range(3)
TESTED_SHARE = 0.25
CONTENDERS = {
    "Multi-LightVGG, MGDA-UB": ("lightvgg", "mgda"),
    "Multi-LightVGG, equal weights": ("lightvgg", "equal"),
    "ResNet-18, MGDA-UB": ("resnet18", "mgda"),
}


def timed(work, *arguments, **options):
    started = time.process_time()
    return work(*arguments, **options), time.process_time() - started


def held_out_figures(architecture, weighting, seed, by_solution):
    """RMSE, mean and largest relative error of both shares in single crops, and seconds."""
    design = Design(architecture, PRESETS["quick"][architecture], weighting, seed)
    crops = solution_crops(design.preset.side, seed)
    X, groups = crops.pixels[:, None], crops.solution if by_solution else np.arange(1210)
    count = groups.max() + 1
    tested = np.random.default_rng(seed).permutation(count)[groups] < TESTED_SHARE * count
    y = np.where(tested[:, None], np.nan, crops.shares)
    trained, seconds = timed(design.train, X, y, groups)
    errors = trained.predict(X, np.flatnonzero(tested)) - crops.shares[tested]
    relative = 100 * np.abs(errors) / crops.shares[tested]
    return np.sqrt(np.mean(errors**2)), relative.mean(), relative.max(), seconds


def paper():
    print("| Network | Split by | RMSE, points | Each seed | Mean relative | Largest | Fit, s |")
    print("|---|---|--:|--:|--:|--:|--:|")
    for split in ("solution", "crop"):
        for name, contender in CONTENDERS.items():
            runs = np.array([held_out_figures(*contender, s, split == "solution") for s in SEEDS])
            rmse, mean, _, seconds = runs.mean(axis=0)
            each = ", ".join(f"{value:.2f}" for value in runs[:, 0])
            print(
                f"| {name} | {split} | {rmse:.2f} | {each} | {mean:.1f}% | "
                f"{runs[:, 2].max():.0f}% | {seconds:.0f} |",
                flush=True,
            )


def auto():
    print("| `--model` | RMSE, points | Mean relative | Inside interval | Calibration, s |")
    print("|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder) / "solutions.csv"
        write_solutions(table, Path(folder) / "photos", mixtures())
        options = {"images": "photo", "region": REGION, "white": WHITE}
        for model in ("auto", "lightvgg"):
            made, seconds = timed(oregrade.calibrate, table, ["Pr", "Nd"], model=model, **options)
            found = [target.validation.overall for target in made.manifest.targets]
            rmse, accuracy, coverage = np.mean([(s.rmse, s.accuracy, s.coverage) for s in found], 0)
            print(f"| {model} | {rmse:.2f} | {1 - accuracy:.1%} | {coverage:.0%} | {seconds:.1f} |")


def plain_step(network):
    """MGDA as first written: float32, ReLU before pooling, and a backward pass for each task."""
    layers = [*network.backbone]
    for k in np.flatnonzero([isinstance(layer, nn.MaxPool2d) for layer in layers]):
        layers[k : k + 2] = layers[k + 1], layers[k]
    backbone, optimiser = nn.Sequential(*layers), torch.optim.Adam(network.parameters())

    def step(x, y):
        optimiser.zero_grad()
        shared, gradients = backbone(x), []
        for head, assays in zip(network.heads, y.T, strict=True):
            nn.functional.l1_loss(head(shared)[:, 0], assays).backward(retain_graph=True)
            gradients.append([p.grad for p in backbone.parameters()])
            backbone.zero_grad()
        flat = torch.stack([torch.cat([g.flatten() for g in task]) for task in gradients])
        weights = min_norm_weights((flat @ flat.T).double().numpy())
        for parameter, *by_task in zip(backbone.parameters(), *gradients, strict=True):
            parameter.grad = sum(w * g for w, g in zip(weights, by_task, strict=True))
        optimiser.step()

    return step


def step():
    preset, best = PRESETS["paper"]["lightvgg"], Hardware.best(convolves=True)
    if best.device != "cpu":
        sys.exit("Processor time means nothing for a GPU. Set CUDA_VISIBLE_DEVICES to -1.")
    torch.manual_seed(0)
    network = build("lightvgg", preset, 3, 2)
    x, y = torch.randn(preset.batch, 3, preset.side, preset.side), torch.rand(preset.batch, 2)
    ways = {"Plain float32, a backward pass for each task": (plain_step(copy.deepcopy(network)), x)}
    for hardware in dict.fromkeys([Hardware("cpu", False), best]):
        name = f"oregrade in {'bfloat16' if hardware.bfloat16 else 'float32'}"
        learner = Learner(copy.deepcopy(network), "mgda", hardware)
        ways[name] = (learner.step, x.contiguous(memory_format=torch.channels_last))
    seconds = np.min([[timed(way, x, y)[1] for way, x in ways.values()] for _ in range(4)], axis=0)
    print("| A step: 32 tiles of 224 pixels, two tasks | Seconds | Speed |")
    print("|---|--:|--:|")
    for name, taken in zip(ways, seconds, strict=True):
        print(f"| {name} | {taken:.2f} | {seconds[0] / taken:.1f}x |")


def main():
    tables = {"paper": paper, "auto": auto, "step": step}
    torch.set_num_threads(1)
    with threadpool_limits(1):
        for name in sys.argv[1:] or tables:
            tables[name]()
            print()


if __name__ == "__main__":
    main()
