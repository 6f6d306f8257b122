"""The numeric test of a step that is written out for a small model."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import islice

from flint import ctx

from derive.algebra.claims import Claim
from derive.algebra.functions import ABS
from derive.algebra.terms import ZERO, Derivative, Guard, Term, add, as_term
from derive.checking import retypings
from derive.checking.counterexamples import describe, shrink
from derive.checking.diagnosis import holds
from derive.checking.findings import Judgement, Retyping, Verdict
from derive.checking.judging import is_vacuous
from derive.checking.trials import Trials
from derive.errors import DeriveError
from derive.evaluation.numbers import PRECISION
from derive.meaning import forms
from derive.meaning.miniature.steps import Miniature, Step
from derive.meaning.miniature.variants import Liberty, Variant
from derive.syntax import to_latex
from derive.syntax.tree import Node

_MOST_VARIANTS = 12
_MOST_EDITS = 80
_FINE = Fraction(1, 1000)  # a number with so many decimals may be cut off, and not rounded
_CUT_OFF = Fraction(999, 1000)  # the most that this loses, in units of the last place
_ROUGHLY = 25  # the gap is less than one part in so many
_USUAL = Variant(), Variant(growth=1)


def confirmation(step: Step, first: Verdict) -> Judgement | None:
    """It must hold at two sizes, unless its numbers, its numerals or its dots fix one."""
    has_dots = any(map(forms.is_dots, forms.descendants(step.link)))
    for liberties in _liberties(step):
        smaller, larger = (Variant(liberties, growth) for growth in (0, 1))
        is_given = first is Verdict.GIVEN
        if first is Verdict.REFUTED and not smaller.has_numbers:
            continue
        found = _passed(step, smaller) or (_passed(step, larger) if has_dots else None)
        if found and is_given and step.is_repeated(found):
            return None
        if found and found.notes.assumed and first is not Verdict.UNCHECKED:
            continue
        is_example = smaller.has_numbers or Liberty.NUMBERED in liberties
        if found and (has_dots or (is_example and not found.has_sizes) or _passed(step, larger)):
            left, right = found.pairs[0]
            return Judgement(Verdict.TESTED, found.notes.words, Claim(left, "=", right))
    return None


def _liberties(step: Step) -> Iterator[frozenset[Liberty]]:
    """The fewest first. Each attempt may show that another would matter."""
    queue: list[frozenset[Liberty]] = [frozenset()]
    for liberties in queue:
        yield liberties
        for more in (liberties | {each} for each in step.liberties()):
            is_clear = len(more & {Liberty.STATED, Liberty.WORKED, Liberty.POSED}) < 2
            if is_clear and more not in queue and len(queue) < _MOST_VARIANTS:
                queue.append(more)


def _passed(step: Step, variant: Variant) -> Miniature | None:
    with ctx.workprec(PRECISION), suppress(DeriveError, RecursionError):
        miniature = step.written_out(variant)
        return miniature if _holds(miniature, step.link.sides) else None
    return None


def _holds(miniature: Miniature, sides: Sequence[Node]) -> bool:
    """Two sides that are both 0 are more likely misread than right, unless one says so."""
    claim = _joined(miniature)
    if not (_is_rightly_rounded(miniature) if miniature.notes.rounded else holds(claim)):
        return False
    is_sure = miniature.notes.is_plain or bool(miniature.facts)
    is_meant = is_sure and any(map(forms.is_number, sides))
    return is_meant or not (ZERO in (claim.left, claim.right) or is_vacuous(claim))


def _joined(miniature: Miniature) -> Claim:
    """All entries at once, under weights by which no two slips cancel."""
    weights = [as_term(Fraction(2 * n * n + 7, n + 3)) for n in range(len(miniature.pairs))]
    left, right = (
        add(weight * term for weight, term in zip(weights, side, strict=True) if term is not ZERO)
        for side in zip(*miniature.pairs, strict=True)
    )
    return Claim(left, "=", right, facts=(*(Guard("=", *pair) for pair in miniature.facts),))


def _is_rightly_rounded(miniature: Miniature) -> bool:
    """Whether the rounding of the decimals on the right accounts for the gap, which is small."""
    for left, right in miniature.pairs:
        centre, slack = right, ZERO
        for array, unit in miniature.notes.rounded.items():
            below, above = unit / 2, unit * (_CUT_OFF if unit <= _FINE else Fraction(1, 2))
            slope = Derivative(right, array.entry)
            centre += slope * as_term((above - below) / 2)
            slack += ABS(slope) * as_term((above + below) / 2)
        is_near = holds(Claim(ABS(left - centre), "<=", slack)) and _is_within(left, right, 10)
        if not is_near and not holds(Claim(left, "=", right)):
            return False
    return True


def _is_within(left: Term, right: Term, parts: int) -> bool:
    return holds(Claim(parts * ABS(left - right), "<", ABS(left)))


def rough_agreement(step: Step) -> Judgement | None:
    """A worked step is not wrong for all values, if short decimals may explain its small gap."""
    decimals = forms.numerals(step.link.sides[1])
    for liberty in (each for each in step.liberties() if each.gives_numbers):
        with ctx.workprec(PRECISION), suppress(DeriveError, RecursionError):
            miniature = step.written_out(Variant(frozenset({liberty})))
            is_judged = len(miniature.notes.rounded) >= len(decimals)
            if not is_judged and all(_is_within(*pair, _ROUGHLY) for pair in miniature.pairs):
                reason = "at the numbers of the example it holds only roughly; show more decimals"
                return Judgement(Verdict.UNCHECKED, reason)
    return None


def refutation(step: Step) -> Judgement | None:
    """Only if a small edit makes it hold, which shows that the rest was read rightly."""
    with ctx.workprec(PRECISION), suppress(DeriveError, RecursionError):
        usual = step.written_out(_USUAL[0])
        reason = f"the two sides differ; {usual.notes.words}"
        pairs = usual.pairs if usual.notes.is_plain and not step.has_provisos else []
        trials = next(filter(_fails, (Trials(Claim(a, "=", b)) for a, b in pairs)), None)
        if trials and trials.failure and (mended := _correction(step)):
            example = describe(trials, *shrink(trials, trials.failure))
            return Judgement(Verdict.REFUTED, reason, trials.claim, None, example, mended)
    return None


def _fails(trials: Trials) -> bool:
    trials.screen()
    return trials.failure is not None


def _correction(step: Step) -> Retyping | None:
    left, right = step.link.sides
    indices = [slot for mention in step.written for slot in mention.subs]
    for side, slip in islice(retypings.of_values(right, indices, step.formulas), _MOST_EDITS):
        with suppress(DeriveError):
            edits = (step.edited(variant, (left, side)) for variant in _USUAL)
            if side != left and all(_holds(each, (left, side)) for each in edits):
                return Retyping(to_latex(side), slip, is_plain=True)
    return None
