import copy
from dataclasses import replace

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from torch import nn

from oregrade.neural.backbones import resnet18
from oregrade.neural.hardware import Hardware
from oregrade.neural.learner import Learner
from oregrade.neural.mgda import min_norm_weights
from oregrade.neural.network import build
from oregrade.neural.presets import PRESETS
from oregrade.neural.transformer import HEADS, EncoderLayer

SMALL = replace(PRESETS["quick"]["lightvgg"], width=4, hidden=16)
FLOAT32 = Hardware("cpu", bfloat16=False)


def network_and_batch(targets=3):
    torch.manual_seed(0)
    return build("lightvgg", SMALL, 0, targets), torch.randn(6, 3, 32, 32), torch.rand(6, targets)


def test_the_paper_preset_has_the_papers_sizes_and_schedule():
    preset = PRESETS["paper"]["lightvgg"]
    with torch.device("meta"):
        network = build("lightvgg", preset, 0, 2)
        shared = network.backbone[:-1](torch.empty(1, 3, 224, 224))
    table = [
        layer.out_channels if isinstance(layer, nn.Conv2d) else "pool"
        for layer in network.backbone
        if isinstance(layer, nn.Conv2d | nn.MaxPool2d)
    ]
    assert table == [64, "pool", 64, "pool", 64, 64, "pool", 64, 64, "pool", 512, 512, "pool"]
    assert shared.shape == (1, 512, 7, 7)
    for head in network.heads:
        assert [part.out_features for part in head[:-1:2]] == [1024, 1024, 121]
    assert (preset.epochs, preset.batch, preset.rate, preset.halve_every) == (300, 32, 1e-3, 30)
    assert preset.patience is None and preset.steps is None


def test_resnet18_has_the_published_number_of_weights():
    with torch.device("meta"):
        backbone, length = resnet18(64)
    classifier = (length + 1) * 1000
    assert sum(p.numel() for p in backbone.parameters()) + classifier == 11_689_512


def test_an_encoder_layer_matches_pytorchs():
    torch.manual_seed(0)
    ours = EncoderLayer(16)
    theirs = nn.TransformerEncoderLayer(16, HEADS, 32, 0.0, batch_first=True, norm_first=True)
    theirs.self_attn.in_proj_weight, theirs.self_attn.in_proj_bias = ours.project[1].parameters()
    theirs.self_attn.out_proj = ours.mix
    theirs.linear1, theirs.linear2 = ours.perceptron[1], ours.perceptron[3]
    x = torch.randn(3, 5, 16)
    torch.testing.assert_close(ours(x), theirs(x))


@pytest.mark.parametrize("weighting", ["mgda", "equal"])
@pytest.mark.parametrize("targets", [1, 2, 5])
def test_the_backbone_runs_backward_once_a_step(weighting, targets):
    network, x, y = network_and_batch(targets)
    learner, passes = Learner(network, weighting, Hardware.best(convolves=True)), []
    network.backbone[0].weight.register_hook(passes.append)
    for _ in range(3):
        learner.step(x.to(learner.hardware.device), y.to(learner.hardware.device))
    assert len(passes) == 3


@pytest.mark.parametrize("weighting", ["mgda", "equal"])
def test_one_pass_gives_the_gradients_of_a_pass_for_each_task(weighting):
    network, x, y = network_and_batch()
    y[:4, 1] = torch.nan
    plain = copy.deepcopy(network)
    _, weights = Learner(network, weighting, FLOAT32).step(x, y)

    shared, by_task, at_shared = plain.backbone(x), [], []
    for task, (head, stepped) in enumerate(zip(plain.heads, network.heads, strict=True)):
        known = ~y[:, task].isnan()
        loss = nn.functional.l1_loss(head(shared)[known, 0], y[known, task])
        wanted = [plain.backbone[0].weight, shared, head[0].weight]
        first_layer, representation, own = torch.autograd.grad(loss, wanted, retain_graph=True)
        by_task.append(first_layer.numpy())
        at_shared.append(representation.flatten().double().numpy())
        torch.testing.assert_close(stepped[0].weight.grad, own)
    gram = np.inner(at_shared, at_shared)
    assert_allclose(weights, min_norm_weights(gram) if weighting == "mgda" else 1 / 3, atol=1e-5)
    expected = np.tensordot(weights, by_task, axes=1)
    assert_allclose(network.backbone[0].weight.grad, expected, atol=1e-4 * abs(expected).max())


def test_a_batch_without_one_targets_assays_still_trains_the_backbone():
    network, x, y = network_and_batch()
    y[:, 0] = torch.nan
    losses, weights = Learner(network, "mgda", FLOAT32).step(x, y)
    assert losses[0] == weights[0] == 0
    assert network.backbone[0].weight.grad.abs().max() > 0
    assert all(p.isfinite().all() for p in network.parameters())


@pytest.mark.parametrize(
    ("flags", "convolves", "expected"),
    [({"avx512_bf16": True}, True, True), ({"avx512_bf16": True}, False, False), ({}, True, False)],
)
def test_bfloat16_needs_convolutions_and_a_processor_made_for_it(
    monkeypatch, flags, convolves, expected
):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mkldnn, "is_available", lambda: True)
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_f": True, **flags})
    assert Hardware.best(convolves) == Hardware("cpu", expected)
