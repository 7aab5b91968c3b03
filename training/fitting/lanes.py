"""Learning from the parts of a batch side by side, each on its own share of the CPU's cores.

torch would split every operation between the cores, which then wait for each other more than a small
decoder makes them work.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager

import torch
from torch import Tensor, nn

PART_SIZE = 4
"""Tiles. It is fixed, so that the order of the sums doesn't depend on the number of cores."""


def mean_loss_in_lanes(loss: Callable[..., Tensor], learner: nn.Module, *batch: Tensor) -> Tensor:
    """As `loss(*batch)` in value and in its gradients for `learner`, where it is a mean over the tiles."""
    if not batch[0].is_cpu or len(batch[0]) <= PART_SIZE:
        return loss(*batch)
    weights, parts = list(learner.parameters()), [tensor.split(PART_SIZE) for tensor in batch]

    def with_gradients(*part: Tensor) -> tuple[Tensor, ...]:
        share = loss(*part) * len(part[0]) / len(batch[0])
        return share.detach(), *torch.autograd.grad(share, weights)

    with _lanes(len(parts[0])) as lanes:
        results = list(lanes.map(with_gradients, *parts))
    value, *gradients = (torch.stack(shares).sum(0) for shares in zip(*results, strict=True))
    # Worth nothing, but hands the finished gradients to the backward pass that Lightning and DDP expect.
    carrier = torch.stack([(a * b).sum() for a, b in zip(weights, gradients, strict=True)]).sum()
    return value + (carrier - carrier.detach())


@contextmanager
def _lanes(most: int) -> Iterator[Executor]:
    threads = torch.get_num_threads()
    count = min(threads, most)
    torch.set_num_threads(threads // count)  # A new thread starts with the last number set.
    try:
        with ThreadPoolExecutor(count) as pool:
            yield pool
    finally:
        torch.set_num_threads(threads)
