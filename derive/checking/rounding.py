"""Worked examples, whose numbers are rounded: σ(1) = 0.731 is no slip."""

from collections.abc import Iterator
from fractions import Fraction

from flint import arb

from derive.algebra.terms import Num, Term
from derive.algebra.traversal import walk
from derive.checking.findings import Judgement, Verdict
from derive.checking.inspection import Failure
from derive.checking.trials import Trials
from derive.evaluation.numbers import exact

_CARRIED = Fraction(1, 100)  # the most relative error that rounded inputs may carry into a result


def as_rounding(trials: Trials, failure: Failure) -> Judgement | None:
    """A result that is worked out from decimals holds if it is right to its own last decimal."""
    claim = trials.claim
    has_inputs = any(array.body is None for array in trials.sampler.arrays)
    if claim.relation != "=" or has_inputs or failure.out_of_range:
        return None
    gap = abs(arb(failure.left - failure.right))
    decimals = [list(_decimals(side)) for side in (claim.left, claim.right)]
    left, right = ([place for _, place in side] for side in decimals)
    shown = right if isinstance(claim.right, Num) else left if isinstance(claim.left, Num) else []
    fine = [unit for unit in left + right if unit <= Fraction(1, 100)]
    unit = min((unit for unit in shown or fine if unit in fine), default=Fraction(0))
    written, true = failure.left, failure.right
    if isinstance(claim.right, Num):
        written, true = true, written
    is_cut_off = abs(arb(written)) < abs(arb(true)) and gap < exact(unit)
    is_rounded = is_cut_off or not gap > exact(unit / 2)
    is_whole = left and right and not trials.inspector.free  # a failure shows only one entry
    if is_whole and shown and is_rounded and gap < abs(arb(failure.left)) / 10:
        return Judgement(Verdict.TESTED, "it holds to the decimals shown", claim)
    allowed = max([unit, *(10 * each for each in fine if each < Fraction(1, 1000))])
    carried = sum((place / abs(x) for side in decimals for x, place in side), Fraction(0))
    is_carried = fine and gap < abs(arb(failure.left)) * exact(min(carried, _CARRIED))
    if is_carried or (allowed and gap < exact(allowed)):
        return Judgement(
            Verdict.UNCHECKED, "it holds only roughly, as rounded; write ≈", claim, may_hold=True
        )
    return None


def _decimals(side: Term) -> Iterator[tuple[Fraction, Fraction]]:
    """Each decimal in it, with the unit of its last place."""
    for x in (node.value for node in walk(side) if isinstance(node, Num)):
        if places := next((k for k in range(30) if (x * 10**k).denominator == 1), 0):
            yield x, Fraction(1, 10**places)
