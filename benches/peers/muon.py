"""Muon (Jordan et al. 2024). PyTorch's own always works in bf16, which old processors cannot."""

from collections import defaultdict
from collections.abc import Iterable

import torch
from torch import Tensor

MOMENTUM = 0.9
NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)
ITERATIONS = 5
ADAM_UPDATE_SIZE = 0.2
"""Updates are scaled to this root mean square, so that one rate serves Adam too."""


class Muon:
    def __init__(self, matrices: Iterable[Tensor], decay: float, dtype: torch.dtype) -> None:
        self.decay, self.dtype = decay, dtype
        # Matrices of one shape are orthogonalised in one batched product.
        self.groups: dict[torch.Size, list[Tensor]] = defaultdict(list)
        for matrix in matrices:
            self.groups[matrix.shape].append(matrix)
        self.momenta = [torch.zeros_like(torch.stack(group)) for group in self.groups.values()]

    @torch.no_grad()
    def step(self, rate: float) -> None:
        for (shape, group), momentum in zip(self.groups.items(), self.momenta, strict=True):
            gradients = torch.stack([matrix.grad for matrix in group if matrix.grad is not None])
            torch.add(gradients, momentum, alpha=MOMENTUM, out=momentum)
            changes = orthogonalise(gradients.add_(momentum, alpha=MOMENTUM).to(self.dtype))
            size = rate * ADAM_UPDATE_SIZE * max(shape) ** 0.5
            for matrix, change in zip(group, changes, strict=True):
                matrix.mul_(1 - rate * self.decay).sub_(change, alpha=size)


def orthogonalise(matrices: Tensor) -> Tensor:
    """[count, rows, columns], each with its singular values brought near one."""
    tall = matrices.shape[1] > matrices.shape[2]
    wide = matrices.mT if tall else matrices
    wide = wide / (wide.norm(dim=(1, 2), keepdim=True) + 1e-7)
    a, b, c = NEWTON_SCHULZ
    for _ in range(ITERATIONS):
        gram = wide @ wide.mT
        wide = torch.baddbmm(wide, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), wide, beta=a)
    return wide.mT if tall else wide
