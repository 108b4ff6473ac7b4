"""Where a network trains, and at what precision."""

from dataclasses import dataclass
from typing import Self

import torch


@dataclass(frozen=True)
class Hardware:
    device: str
    bfloat16: bool

    @classmethod
    def best(cls, convolves: bool) -> Self:
        """bfloat16 gains only in convolutions, and only where it is not emulated."""
        if torch.cuda.is_available():
            return cls("cuda", convolves and torch.cuda.is_bf16_supported(False))
        has = torch.cpu.get_capabilities()
        native = has.get("avx512_bf16", False) or has.get("amx_bf16", False)
        return cls("cpu", convolves and native and torch.backends.mkldnn.is_available())

    def autocast(self) -> torch.autocast:
        # An old GPU refuses bfloat16 by name, even where it is not enabled.
        dtype = torch.bfloat16 if self.bfloat16 else None
        return torch.autocast(self.device, dtype, enabled=self.bfloat16)
