"""Where a model runs and in what precision, and what happens when a GPU's memory runs out."""

import logging
import threading
import warnings
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Self, TypeVar

import torch
from torch import Tensor, nn
from torch.nn import functional

from training.settings import BadSetting, Device, Precision

CPU = torch.device("cpu")
CPU_BATCH_SIZE = 4
"""Larger batches spend longer on fetching fresh memory than they save."""
LARGEST_BATCH = 1024

log = logging.getLogger("debrislab.training")
Note = Callable[[str], None]
Module = TypeVar("Module", bound=nn.Module)


class Compute:
    """The precision never changes, not even when work moves to the CPU, so no result mixes two."""

    def __init__(self, device: torch.device, precision: Precision, note: Note = log.warning) -> None:
        self.device, self.precision, self.note = device, precision, note
        self.gpu_batch_size = LARGEST_BATCH
        self._placed: list[nn.Module] = []
        self._gpu_turn = threading.RLock()

    @classmethod
    def choose(cls, device: Device = "auto", note: Note = log.warning) -> Self:
        """In the fastest precision. A GPU that is asked for by name must work."""
        chosen = _working_device(device, note)
        return cls(chosen, _precisions_on(chosen)[0], note)

    @property
    def on_gpu(self) -> bool:
        return self.device != CPU

    @property
    def precisions(self) -> tuple[Precision, ...]:
        """Those that the device has, the fastest first."""
        return _precisions_on(self.device)

    def with_precision(self, precision: Precision) -> "Compute":
        assert precision in self.precisions
        return Compute(self.device, precision, self.note)

    def in_precision(self) -> AbstractContextManager[object]:
        """Matrix products take the precision. Sums along the network stay in float32."""
        return torch.autocast("cpu", torch.bfloat16) if self.precision == "bfloat16" else nullcontext()

    def place(self, module: Module) -> Module:
        """Puts it on the device, and takes it along if work moves to the CPU."""
        if module not in self._placed:
            self._placed.append(module)
        try:
            return module.to(self.device)
        except RuntimeError as error:
            self.make_room(error, 1)
            return module

    @torch.no_grad()
    def in_parts(self, work: Callable[[Tensor], Tensor], batch: Tensor) -> Tensor:
        """`work(batch)` on the device, as many tiles at a time as suit it. The result is on the CPU."""
        while True:
            # Another thread must not move the weights away meanwhile.
            with self._gpu_turn if self.on_gpu else nullcontext():
                size = min(len(batch), self.gpu_batch_size if self.on_gpu else CPU_BATCH_SIZE)
                try:
                    return torch.cat([work(part.to(self.device)).cpu() for part in batch.split(size)])
                except RuntimeError as error:
                    self.make_room(error, size)

    def make_room(self, error: RuntimeError, batch_size: int) -> None:
        """After a batch of this size has failed. Raises the error again, unless the GPU's memory ran out."""
        if not (self.on_gpu and is_out_of_memory(error)):
            raise error
        if batch_size > 1:
            self.gpu_batch_size = batch_size // 2
            self.note(f"The GPU ran out of memory, so it takes tiles {self.gpu_batch_size} at a time.")
            return
        self.note("The GPU has too little free memory, so the work goes on, more slowly, on the CPU.")
        self.device = CPU
        for module in self._placed:
            module.to(CPU)


def is_out_of_memory(error: RuntimeError) -> bool:
    """By its words: Apple's GPUs and CUDA's own libraries don't raise torch's class for it."""
    return any(words in str(error) for words in ("out of memory", "_STATUS_ALLOC_FAILED"))


def _precisions_on(device: torch.device) -> tuple[Precision, ...]:
    return ("bfloat16", "float32") if device == CPU and has_native_bfloat16() else ("float32",)


def has_native_bfloat16() -> bool:
    """Elsewhere torch imitates it, many times more slowly. oneDNN's answer alone includes such CPUs."""
    return bool(
        torch.cpu._is_avx512_bf16_supported()
        and torch.backends.mkldnn.is_available()
        and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    )


def _working_device(wanted: Device, note: Note) -> torch.device:
    if wanted == "cpu":
        return CPU
    seen = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    kind = next((name for name in seen if seen[name] and wanted in ("auto", name)), None)
    fault = _trial_fault(torch.device(kind)) if kind else "torch sees no such GPU"
    if kind and not fault:
        return torch.device(kind)
    if wanted != "auto":
        raise BadSetting(
            f"device is {wanted}, which can't be used here ({fault}). Set device to cpu or auto."
        )
    if kind:
        note(f"The GPU failed a trial ({fault}), so the CPU is used. Another build of torch may support it.")
    return CPU


def _trial_fault(device: torch.device) -> str | None:
    """torch calls a GPU available even if it has no code for it, as with a GTX 10xx or a V100."""
    try:
        with warnings.catch_warnings(action="ignore"):
            ones = torch.ones(1, 1, 4, 4, device=device)
            answer = functional.conv2d(ones @ ones, ones).item()
    except Exception as error:  # Drivers fail in many ways.
        return (str(error) or repr(error)).partition("\n")[0].rstrip(".")
    return None if answer == 64 else "it got a sum wrong"
