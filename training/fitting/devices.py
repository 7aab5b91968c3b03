"""A run's processes: one, or several that Lightning's DDP keeps in step."""

import os
import sys
from dataclasses import dataclass
from typing import TypeVar

import torch
from torch import Tensor, distributed

from training.settings import BadSetting, Device

Value = TypeVar("Value")


@dataclass(frozen=True)
class Rank:
    """A process's place among those of one run. Rank 0 leads: it alone writes files."""

    rank: int = 0
    processes: int = 1
    per_node: int = 1
    device: Device = "auto"

    @property
    def leads(self) -> bool:
        return self.rank == 0

    @property
    def local_rank(self) -> int:
        return self.rank % self.per_node

    def claim_gpu(self) -> None:
        if self.processes == 1 or self.device not in ("auto", "cuda") or not torch.cuda.is_available():
            return
        if self.per_node > (present := torch.cuda.device_count()):
            raise BadSetting(f"devices is {self.per_node}, but torch sees only {present}. Lower it.")
        torch.cuda.set_device(self.local_rank)

    def from_leader(self, value: Value) -> Value:
        holder = [value]
        if self.processes > 1:
            distributed.broadcast_object_list(holder)
        return holder[0]

    def summed(self, counts: Tensor) -> Tensor:
        if self.processes > 1:
            distributed.all_reduce(counts)
        return counts


def own_rank(devices: int, device: Device) -> Rank:
    """The place that torchrun gave this process, or else the lead of `devices` on this machine."""
    if distributed.is_available() and distributed.is_torchelastic_launched():
        rank, processes, per_node = (
            int(os.environ[name]) for name in ("RANK", "WORLD_SIZE", "LOCAL_WORLD_SIZE")
        )
        return Rank(rank, processes, per_node, device)
    if devices > 1 and sys.platform != "linux":
        raise BadSetting("Training on several devices needs Linux. Set devices to 1.")
    return Rank(0, devices, devices, device)
