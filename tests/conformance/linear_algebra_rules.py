"""What two correct LAPACKs may differ in, and the checks that take the place of equality."""

import contextlib
import re

import torch
from allowances import Allowance
from calls import Call, Run
from torch.utils import _pytree as pytree

SVD = re.compile(r"(_?linalg_)?svd")
EIGH = re.compile(r"_?linalg_eigh")
EIG = re.compile(r"_?linalg_eig(vals)?")
ON_LAPACK = re.compile(
    r"(_?linalg_)?(svd(vals)?|eig(vals)?h?|(tensor|triangular_|lu_|cholesky_)?solve(_\w+)?"
    r"|(tensor|p)?inv(_ex|erse)?|s?(log)?det|cholesky(_ex|_inverse)?|lu(_factor(_ex)?)?|lstsq|cond"
    r"|(ge)?qrf?|or[gm]qr|householder_product|matrix_(rank|exp))"
    r"|nuclear_norm|_lu_with_info"
)
NUDGES = 8


def is_on_lapack(call: Call) -> bool:
    if call.name in ("linalg_norm", "linalg_matrix_norm"):
        is_of_matrices = len(call.argument("dim") or call.args[0].shape) == 2
        return is_of_matrices and call.argument("ord") in (2, -2, "nuc")
    if call.name.endswith("matrix_power"):
        return bool(call.argument("n") < 0)
    return bool(ON_LAPACK.fullmatch(call.name))


def check_near(actual: torch.Tensor, expected: torch.Tensor, what: str) -> None:
    """Within 8 epsilons, for each row or column, of each matrix's 2-norm."""
    if expected.numel() > 0:
        epsilons = 8 * max(expected.shape[-2:]) * torch.finfo(expected.dtype).eps
        bound = epsilons * torch.linalg.matrix_norm(expected, 2, keepdim=True)
        assert ((actual - expected).abs() <= bound).all(), f"{what} is too far off"


def check_orthonormal(columns: torch.Tensor) -> None:
    products = columns.mT @ columns
    identity = torch.eye(columns.size(-1), dtype=columns.dtype).expand_as(products)
    check_near(products, identity, "the product of a basis with itself")


def check_svd(a: torch.Tensor, u: torch.Tensor, values: torch.Tensor, vh: torch.Tensor) -> None:
    count = values.size(-1)
    check_orthonormal(u)
    check_orthonormal(vh.mT)
    check_near(u[..., :count] * values.unsqueeze(-2) @ vh[..., :count, :], a, "U S Vh")


def check_eigh(a: torch.Tensor, values: torch.Tensor, vectors: torch.Tensor) -> None:
    """`a` is given by its lower triangle."""
    check_orthonormal(vectors)
    check_near(vectors * values.unsqueeze(-2) @ vectors.mT, a.tril() + a.tril(-1).mT, "Q L Q^T")


def check_eig(a: torch.Tensor, values: torch.Tensor, vectors: torch.Tensor) -> None:
    lengths = vectors.norm(dim=-2)
    torch.testing.assert_close(lengths, torch.ones_like(lengths))
    square = a.to(vectors.dtype)
    check_near(square + square @ vectors - vectors * values.unsqueeze(-2), square, "A V - V L")


def order_of(values: torch.Tensor) -> torch.Tensor:
    """Along a slanted line, on which neither conjugates nor real values fall together."""
    return (values.real + 0.37 * values.imag).argsort(-1)


def in_order(values: torch.Tensor) -> torch.Tensor:
    return values.gather(-1, order_of(values))


def has_free_bases(call: Call) -> bool:
    return any(pattern.fullmatch(call.name) for pattern in (SVD, EIGH, EIG))


def regardless_of_bases(
    call: Call, results: list[torch.Tensor], cotangents: list[torch.Tensor]
) -> list[torch.Tensor]:
    """The cotangents of a loss that takes the magnitudes of the vectors' elements."""
    values = results[1 if SVD.fullmatch(call.name) else 0]
    settled = []
    for index, (result, cotangent) in enumerate(zip(results, cotangents, strict=True)):
        if EIG.fullmatch(call.name):
            ranks = order_of(values).argsort(-1)
            ranks = ranks if result is values else ranks.unsqueeze(-2).expand_as(result)
            cotangent = cotangent.gather(-1, ranks)
        if result is not values and result.dim() > 1:
            cotangent = cotangent.real * result.sgn()
            is_in_rows = index == 2 and call.name != "svd"
            (cotangent.mT if is_in_rows else cotangent)[..., values.size(-1) :] = 0
        settled.append(cotangent)
    return settled


def settle_not_finite(actual: Run, expected: Run) -> bool:
    """Takes as expected the results for each matrix with NaN or infinity."""
    spoiled = ~actual.call.args[0].isfinite()
    if not spoiled.any():
        return False
    spoiled = spoiled.flatten(max(spoiled.dim() - 2, 0)).any(-1)
    for index, (ours, theirs) in enumerate(zip(actual.results, expected.results, strict=True)):
        is_by_matrix = ours.shape[: spoiled.dim()] == spoiled.shape
        mask = spoiled[(..., *[None] * (ours.dim() - spoiled.dim()))] if is_by_matrix else True
        expected.results[index] = torch.where(torch.as_tensor(mask), ours, theirs)
    return True


def despite_infinity(actual: Run, complaint: str) -> list[torch.Tensor] | None:
    """If an infinity kept PyTorch from converging, its results with such matrices replaced."""
    call = actual.call
    if "ill-conditioned" not in complaint or not is_on_lapack(call):
        return None
    source = call.args[0]
    spoiled = source.isinf().any((-2, -1))
    numbers = [each for each in actual.results if each.is_floating_point() and each.numel() > 0]
    by_matrix = [each for each in numbers if each.shape[: spoiled.dim()] == spoiled.shape]
    if not spoiled.any() or not all(each[spoiled].isnan().all() for each in by_matrix):
        return None
    finite = torch.eye(*source.shape[-2:], dtype=source.dtype).where(
        spoiled[..., None, None], source
    )
    return Run(Call(call.op, (finite, *call.args[1:]), call.kwargs)).in_pytorch().results


def settle_bases(actual: Run, expected: Run) -> bool:
    """Checks vectors by what defines them, and then takes them as expected."""
    call, ours = actual.call, actual.results
    source = call.args[0]

    def of_finite(*tensors: torch.Tensor) -> list[torch.Tensor]:
        return [each[source.isfinite().flatten(-2).all(-1)] for each in tensors]

    if SVD.fullmatch(call.name) and call.argument("compute_uv") is not False:
        check_svd(*of_finite(source, *ours[:2], ours[2].mT if call.name == "svd" else ours[2]))
        expected.results[::2] = ours[::2]
    elif EIGH.fullmatch(call.name) and call.argument("compute_v") is not False:
        check_eigh(*of_finite(source.mT if call.argument("UPLO") in "Uu" else source, *ours))
        expected.results[1] = ours[1]
    elif EIG.fullmatch(call.name):
        if len(ours) > 1:
            check_eig(source, *ours)
            expected.results[1] = ours[1]
        ours[0], expected.results[0] = in_order(ours[0]), in_order(expected.results[0])
    else:
        return False
    return True


def nudged(call: Call) -> Call:
    """Each element moves by up to an epsilon of its size."""

    def nudge(tensor: torch.Tensor) -> torch.Tensor:
        if not tensor.is_floating_point():
            return tensor
        return tensor * (1 + torch.finfo(tensor.dtype).eps * torch.randint_like(tensor, -1, 2))

    return Call(call.op, pytree.tree_map_only(torch.Tensor, nudge, call.args), call.kwargs)


def settle_rounding(actual: Run, expected: Run, indices: list[int]) -> None:
    """Takes as expected the values that are as near to PyTorch's as those are to each other."""
    others = []
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        for _ in range(NUDGES):
            with contextlib.suppress(RuntimeError):
                others.append(Run(nudged(actual.call)).in_pytorch().results)
    for index in indices:
        ours, theirs = actual.results[index], expected.results[index]
        rivals = [each[index] for each in others if each[index].shape == theirs.shape]
        if rivals and theirs.numel() > 0:
            spread = torch.stack(rivals)
            spread = (in_order(spread) if spread.is_complex() else spread) - theirs
            bound = 4 * spread.abs().nan_to_num(0, 0).max()
            expected.results[index] = torch.where((ours - theirs).abs() <= bound, ours, theirs)


def settle_linear_algebra(actual: Run, expected: Run) -> Allowance:
    is_spoiled = settle_not_finite(actual, expected)
    has_bases = settle_bases(actual, expected)
    pairs = enumerate(zip(actual.results, expected.results, strict=True))
    inexact = [
        index
        for index, (ours, theirs) in pairs
        if ours is not theirs and (theirs.is_floating_point() or theirs.is_complex())
    ]
    settle_rounding(actual, expected, inexact)
    if is_spoiled:
        return Allowance.SPOILED_MATRIX
    return Allowance.BASES if has_bases else Allowance.CONDITION
