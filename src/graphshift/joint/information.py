"""The information matrix of a model's parameters, from entrywise products of N x N matrices."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations_with_replacement

import numpy as np
from scipy.linalg import cho_solve, lapack
from scipy.sparse.linalg import LinearOperator, cg

from graphshift.aliases import Array, Indices, Mask
from graphshift.joint.families import Tangent
from graphshift.joint.model import Model
from graphshift.joint.terms import Curvature

WHOLE_LINKS = 7000  # Up to here the matrix is held whole, in at most 0.5 GB.
BLOCK_LINKS = 1000  # Past it only diagonal blocks of this size are, and they precondition CG.
CG_STEPS, CG_TOLERANCE = 30, 1e-2  # A Gauss-Newton step need not be exact.
CACHE_ENTRIES = 2**15  # Rows are gathered in slabs that stay in the processor's cache.
STRIP = 256  # Rows that are transposed at a time.
RIGID = 1e200  # The information of a held parameter; its inverse is still a normal number.
RIDGE = 1e-12  # Relative to the diagonal: lets a direction that the data leave open be factored.


def _link_information(
    curvatures: list[Curvature], tangent: Tangent, rows: Indices, columns: Indices, out: Array
) -> None:
    """Add, for the entries (i, j) and (k, l) of S, the sum over curvatures and over t, u of

    (L_t' G L_u)[i,k] (R_t Q R_u')[j,l] + (R_t V L_u)[j,k] (R_u V L_t)[l,i].

    The pair (u, t) gives the transpose of (t, u), so each is formed once.
    """
    slab = max(1, CACHE_ENTRIES // len(rows))
    count = len(tangent.terms)
    for c in curvatures:
        gl = [c.g @ left for left, _ in tangent.terms]
        rq = [right @ c.q for _, right in tangent.terms]
        rv = [] if c.v is None else [right @ c.v for _, right in tangent.terms]
        for t, u in combinations_with_replacement(range(count), 2):
            (left_t, _), (left_u, right_u) = tangent.terms[t], tangent.terms[u]
            share = 0.5 if t == u else 1.0
            products = [(share * (left_t.T @ gl[u]), rows, rq[t] @ right_u.T, columns)]
            if rv:
                products.append((share * (rv[u] @ left_t).T, columns, rv[t] @ left_u, rows))
            for by_row, first, by_column, second in products:
                wide_row, wide_column = by_row.take(first, axis=1), by_column.take(second, axis=1)
                for start in range(0, len(rows), slab):
                    part = slice(start, start + slab)
                    gathered = wide_row.take(rows[part], axis=0)
                    gathered *= wide_column.take(columns[part], axis=0)
                    out[part] += gathered
    _add_transpose(out)


def _add_transpose(matrix: Array) -> None:
    """In place, a strip at a time: the whole transpose would be a second copy."""
    for start in range(0, len(matrix), STRIP):
        strip, rest = slice(start, start + STRIP), slice(start, None)
        total = matrix[strip, rest] + matrix[rest, strip].T
        matrix[strip, rest], matrix[rest, strip] = total, total.T


def apply(curvatures: list[Curvature], change: Array, variances: Array) -> tuple[Array, Array]:
    """The information times a change in H and in the variances."""
    in_filter, in_variances = zip(*(c.apply(change, variances) for c in curvatures), strict=True)
    return np.sum(in_filter, axis=0), np.sum(in_variances, axis=0)


def assemble(model: Model, curvatures: list[Curvature], links: Indices, leading: bool) -> Array:
    """The matrix for these links, after the coefficients and the variances if `leading`."""
    offset = model.first_link if leading else 0
    matrix = np.zeros((offset + len(links),) * 2)
    if len(links):
        rows, columns, tie = model.space.entries(model.rows[links], model.columns[links])
        tied = model.space.symmetric or model.space.balanced
        block = np.zeros((len(rows),) * 2) if tied else matrix[offset:, offset:]
        _link_information(curvatures, model.tangent, rows, columns, block)
        if tied:
            matrix[offset:, offset:] = tie.T @ block @ tie
    if not leading:
        return matrix
    count = len(model.family.coefficients)
    of_variances = matrix[count:offset]
    for c in (c for c in curvatures if c.v is not None):
        of_variances[:, count:offset][c.slot, c.slot] += c.variance_information()
        if len(links):
            left, right = c.variance_factors()
            cross = sum((a.T @ left)[rows] * (b @ right)[columns] for a, b in model.tangent.terms)
            of_variances[c.slot, offset:] += (tie.T @ cross).T
    chosen = np.r_[:offset, offset + links]
    for index, column in enumerate(model.tangent.columns):
        matrix[index] = model.pull(*apply(curvatures, column, 0 * model.variances))[chosen]
    matrix[count:, :count] = matrix[:count, count:].T
    matrix[offset:, count:offset] = of_variances[:, offset:].T
    return matrix


@dataclass(frozen=True, eq=False)
class Block:
    """A diagonal block of the information, over the parameters at `positions`."""

    positions: Indices
    matrix: Array
    held: Mask
    """The parameters that do not move."""

    def factor(self, damping: float = 0.0) -> Array:
        """The upper Cholesky factor, damped as Marquardt does. A held parameter is rigid."""
        diagonal = self.matrix.diagonal()
        rigid = self.held | (diagonal <= 0)
        ridge = max(damping, RIDGE)
        while True:
            damped = self.matrix.copy()
            damped[rigid], damped[:, rigid] = 0, 0
            np.fill_diagonal(damped, np.where(rigid, RIGID, diagonal * (1 + ridge)))
            factor, failed = lapack.dpotrf(damped.T, overwrite_a=True)
            if not failed:
                return np.asarray(factor)
            if not ridge < 1:
                raise np.linalg.LinAlgError("The information is not finite.")
            ridge *= 100


def invert(factor: Array) -> Array:
    """The nominal covariance of a block's parameters, from its factor, which it overwrites."""
    covariance = lapack.dpotri(factor, overwrite_c=True)[0].T
    _add_transpose(covariance)
    covariance[np.diag_indices_from(covariance)] /= 2
    return np.asarray(covariance)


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
        return self.model.pull(*apply(self.curvatures, *self.model.push(vector)))


@dataclass(frozen=True, eq=False)
class Solver:
    """Turns a score into a step."""

    information: Information
    factors: list[Array]
    damping: float

    def __call__(self, score: Array) -> Array:
        blocks = self.information.blocks
        if len(blocks) == 1:
            return self._by_blocks(score)
        free = ~np.concatenate([block.held for block in blocks])
        extra = self.damping * np.concatenate([block.matrix.diagonal() for block in blocks])
        shape = (len(score),) * 2
        whole = LinearOperator(
            shape, lambda v: free * (self.information.multiply(v) + extra * v), dtype=float
        )
        rough = LinearOperator(shape, self._by_blocks, dtype=float)
        return np.asarray(cg(whole, free * score, M=rough, rtol=CG_TOLERANCE, maxiter=CG_STEPS)[0])

    def _by_blocks(self, score: Array) -> Array:
        step = np.empty_like(score)
        for block, factor in zip(self.information.blocks, self.factors, strict=True):
            own = score[block.positions]
            step[block.positions] = cho_solve((factor, False), own, check_finite=False)
        return step


def link_blocks(model: Model) -> Iterator[tuple[Indices, bool]]:
    """The links of each block, and whether it is the leading one."""
    count = len(model.weights)
    pieces = 1 if count <= WHOLE_LINKS else -(-count // BLOCK_LINKS)
    for index, links in enumerate(np.array_split(np.arange(count), pieces)):
        yield links, index == 0


def leading_block(model: Model, curvatures: list[Curvature]) -> Block:
    """The information of the coefficients and the variances, with every weight held."""
    matrix = assemble(model, curvatures, np.arange(0), leading=True)
    return Block(np.arange(len(matrix)), matrix, np.zeros(len(matrix), dtype=bool))


def information(model: Model, curvatures: list[Curvature]) -> Information:
    """The information, with the parameters held that only trade off against others."""
    blocks = []
    for links, leading in link_blocks(model):
        matrix = assemble(model, curvatures, links, leading)
        positions = np.r_[: model.first_link if leading else 0, model.first_link + links]
        held = np.zeros(len(positions), dtype=bool)
        if leading:
            # The scale of S trades off against the coefficients: hold the best measured one.
            coefficients = model.family.coefficients
            sharpness = coefficients**2 * matrix.diagonal()[: len(coefficients)]
            held[1 + sharpness[1:].argmax()] = True
            # The gain of H trades off against the variances of unknown inputs.
            held[0] = curvatures[0].basis is not None
        blocks.append(Block(positions, matrix, held))
    return Information(model, curvatures, blocks)
