"""The information matrix of a model's parameters, and the steps that it gives."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy.linalg import get_lapack_funcs, solve_triangular

from graphshift.aliases import Array, Indices, Mask
from graphshift.fit.assembly import STRIP, add_transpose, apply, assemble, precision_for
from graphshift.model.parameters import Model
from graphshift.model.terms import Curvature

WHOLE_LINKS = 7000  # Up to here the matrix is held whole, in at most 0.5 GB.
BLOCK_LINKS = 1000  # Past it only diagonal blocks of this size are, and they precondition CG.
CG_STEPS = 30
CG_WINDOW, CG_TOLERANCE = 2, 0.005  # It ends once so many steps add so small a share to the fall.
RIGID = 1e200  # The information of a held parameter; its inverse is still a normal number.
RIDGE = 1e-12  # Relative to the diagonal: lets a direction that the data leave open be factored.


@dataclass(frozen=True, eq=False)
class Factor:
    """R = unit diag(scale), the K x K upper Cholesky factor of a block of the information.

    The scale is held apart, since single precision has a narrow range.
    """

    unit: Array
    scale: Array

    def divide(self, vector: Array, trans: Literal["N", "T"]) -> Array:
        """R^-1 vector, or R^-T vector."""
        own = (vector / self.scale if trans == "T" else vector).astype(self.unit.dtype)
        own = solve_triangular(self.unit, own, trans, check_finite=False)
        return np.asarray(own if trans == "T" else own / self.scale, dtype=float)

    def inverse(self) -> Array:
        """(R'R)^-1, the K x K nominal covariance of the block's parameters."""
        return _scaled(self.unit_inverse(), 1 / self.scale, float)

    def unit_inverse(self) -> Array:
        """The same before it is divided by the scale, in the precision of `unit`."""
        unit: Array = get_lapack_funcs("potri", (self.unit,))(self.unit)[0].T
        add_transpose(unit)
        unit[np.diag_indices_from(unit)] /= 2
        return unit

    def variances(self) -> Array:
        """The diagonal of that inverse, in half of its time."""
        root = get_lapack_funcs("trtri", (self.unit,))(self.unit)[0]
        return np.asarray(np.einsum("ij,ij->i", root, root) / self.scale**2)


@dataclass(frozen=True, eq=False)
class Block:
    """A diagonal block of the information, over the parameters at `positions`."""

    positions: Indices
    matrix: Array
    held: Mask
    """The parameters that do not move."""

    def factor(self, damping: float = 0.0) -> Factor:
        """R'R = I + damping diag(I), as in Marquardt (1963). A held parameter is rigid."""
        diagonal, dtype = self.matrix.diagonal(), precision_for(len(self.matrix))
        rigid = self.held | (diagonal <= 0)
        scale = np.sqrt(np.where(rigid, RIGID, diagonal))
        ridge = max(damping, RIDGE, float(np.finfo(dtype).eps))
        while True:
            unit = _scaled(self.matrix, np.where(rigid, 0, 1 / scale), dtype).T
            np.fill_diagonal(unit, 1 + ridge)
            unit, failed = get_lapack_funcs("potrf", dtype=dtype)(unit, overwrite_a=True)
            if not failed:
                return Factor(unit, scale)
            if not ridge < 1:
                raise np.linalg.LinAlgError("The information is not finite.")
            ridge *= 100


def _scaled(matrix: Array, scale: Array, dtype: type) -> Array:
    """diag(scale) matrix diag(scale), in this precision, with no second copy on the way."""
    out: Array = np.empty(matrix.shape, dtype)
    for first in range(0, len(matrix), STRIP):
        rows = slice(first, first + STRIP)
        np.multiply(matrix[rows] * scale[rows, None], scale, out=out[rows])
    return out


def divide(factors: list[Factor], vector: Array, trans: Literal["N", "T"]) -> Array:
    """By the factor of each block in turn, or by its transpose."""
    parts = np.split(vector, np.cumsum([len(factor.scale) for factor in factors[:-1]], dtype=int))
    return np.concatenate([f.divide(part, trans) for f, part in zip(factors, parts, strict=True)])


@dataclass(frozen=True, eq=False)
class Information:
    """The Gauss-Newton matrix of a model, whole or in diagonal blocks."""

    model: Model
    curvatures: list[Curvature]
    blocks: list[Block]

    def solver(self, damping: float = 0.0) -> "Solver":
        return Solver(self, [block.factor(damping) for block in self.blocks], damping)

    def restricted(self, model: Model, kept: Mask) -> "Information":
        """The information of the `kept` parameters alone, which are those of `model`."""
        renumbered = np.cumsum(kept) - 1
        blocks = [
            Block(renumbered[b.positions[own]], b.matrix[np.ix_(own, own)], b.held[own])
            for b in self.blocks
            if (own := kept[b.positions]).any()
        ]
        return replace(self, model=model, blocks=blocks)

    def multiply(self, vector: Array) -> Array:
        """The whole matrix times a vector, without the matrix."""
        return self.model.vjp(*apply(self.curvatures, *self.model.jvp(vector)))


@dataclass(frozen=True, eq=False)
class Solver:
    """Turns a score into a step."""

    information: Information
    factors: list[Factor]
    damping: float

    def __call__(self, score: Array, negligible: float = 0.0) -> Array:
        """A `negligible` fall in the deviance is not worth further steps of CG."""
        whitened = divide(self.factors, score, "T")
        if len(self.factors) > 1:
            whitened = self._conjugate_gradients(whitened, negligible)
        return divide(self.factors, whitened, "N")

    def _conjugate_gradients(self, residual: Array, negligible: float) -> Array:
        """On whitened vectors, until the fall in the deviance levels off.

        SciPy's stops on the residual, which beside hubs lags far behind that fall.
        """
        blocks = self.information.blocks
        extra = self.damping * np.concatenate([block.matrix.diagonal() for block in blocks])
        solution, direction, size = np.zeros_like(residual), residual, residual @ residual
        falls: list[float] = []
        for _ in range(CG_STEPS):
            step = divide(self.factors, direction, "N")
            image = divide(self.factors, self.information.multiply(step) + extra * step, "T")
            if not (curvature := direction @ image) > 0:
                break
            length = size / curvature
            falls.append(float(length * size))
            solution, residual = solution + length * direction, residual - length * image
            if len(falls) > CG_WINDOW and (
                sum(falls[-CG_WINDOW:]) < CG_TOLERANCE * sum(falls) + negligible
            ):
                break
            before, size = size, residual @ residual
            direction = residual + size / before * direction
        return solution


def link_blocks(model: Model) -> list[Indices]:
    """The links of each block."""
    count = len(model.weights)
    return np.array_split(np.arange(count), 1 if count <= WHOLE_LINKS else -(-count // BLOCK_LINKS))


def leading_block(model: Model, curvatures: list[Curvature]) -> Block:
    """The information of the coefficients and the variances, with every weight held."""
    (matrix,) = assemble(model, curvatures, [np.arange(0)])
    return Block(np.arange(len(matrix)), matrix, np.zeros(len(matrix), dtype=bool))


def information(model: Model, curvatures: list[Curvature]) -> Information:
    """The information, with the parameters held that only trade off against others."""
    blocks: list[Block] = []
    pieces = link_blocks(model)
    for links, matrix in zip(pieces, assemble(model, curvatures, pieces), strict=True):
        leading = not blocks
        positions = np.r_[: model.first_link if leading else 0, model.first_link + links]
        held = np.zeros(len(positions), dtype=bool)
        if leading:
            # The scale of S trades off against the coefficients: hold the best measured one.
            coefficients = model.family.coefficients
            sharpness = coefficients**2 * matrix.diagonal()[: len(coefficients)]
            held[1 + sharpness[1:].argmax()] = True
            # The gain of H trades off against the variances of unknown inputs.
            held[0] = curvatures[0].basis is not None
            if len(model.gains):  # What the gains have in common belongs to the coefficients.
                held[model.blocks.gains.start + np.abs(model.gains).argmin()] = True
        blocks.append(Block(positions, matrix, held))
    return Information(model, curvatures, blocks)
