"""One step of training for all targets, with a single backward pass through the backbone."""

import numpy as np
import torch

from oregrade.neural.hardware import Hardware
from oregrade.neural.mgda import task_weights
from oregrade.neural.network import Network
from oregrade.samples import Floats


class Learner:
    def __init__(self, network: Network, weighting: str, hardware: Hardware) -> None:
        network.to(hardware.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.network = network
        self.weighting = weighting
        self.hardware = hardware
        self.optimiser = torch.optim.Adam(network.parameters(), fused=True)

    def step(self, x: torch.Tensor, y: torch.Tensor) -> tuple[Floats, Floats]:
        """Learn from a batch, where NaN is a missing assay. Gives each task's loss and weight."""
        self.optimiser.zero_grad()
        with self.hardware.autocast():
            shared = self.network.backbone(x)
            # A copy for each head stops its gradient here, and keeps it apart from the others'.
            copies = [shared.detach().requires_grad_() for _ in self.network.heads]
            outputs = [head(z) for head, z in zip(self.network.heads, copies, strict=True)]
        losses = mean_errors(torch.cat(outputs, dim=1), y)
        losses.sum().backward()
        gradients = torch.stack([z.grad.flatten() for z in copies]).float()
        if self.weighting == "mgda":
            weights = task_weights((gradients @ gradients.T).cpu().numpy().astype(float))
        else:
            weights = np.full(len(copies), 1 / len(copies))
        shared.backward((gradients.new_tensor(weights) @ gradients).view(shared.shape))
        self.optimiser.step()
        return losses.detach().cpu().numpy().astype(float), weights


def mean_errors(predicted: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
    """Each target's L1 loss over the assays that it has, and zero if it has none."""
    known = ~y.isnan()
    errors = (predicted - y.nan_to_num()).abs() * known
    return errors.sum(dim=0) / known.sum(dim=0).clamp(min=1)
