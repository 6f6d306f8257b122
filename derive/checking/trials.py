"""The numeric test of a claim: where to look for a point at which it fails."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import count, product, takewhile
from random import Random

from flint import ctx, fmpq

from derive.algebra.claims import Claim
from derive.algebra.terms import Array, Reduce, Values
from derive.algebra.traversal import bodies_behind, open_functions, walk
from derive.checking.downsizing import has_large_table
from derive.checking.inspection import Failure, Inspection, Inspector
from derive.checking.walks import explore_branches, tighten
from derive.errors import DeriveError, LimitError
from derive.evaluation import drawing
from derive.evaluation.conditions import Condition, is_equation
from derive.evaluation.drawing import Choice, Spread, Spreads
from derive.evaluation.faults import Budget, Undefined
from derive.evaluation.frames import Frame, Run
from derive.evaluation.numbers import PRECISION
from derive.evaluation.points import Indices, Point
from derive.evaluation.sampling import Sampler
from derive.evaluation.sizes import on_sizes_alone

STEPS_PER_POINT = 150_000
STEPS_PER_CLAIM = 600_000
FEWEST_POINTS = 3

#: The pools of lengths to choose from, from the most telling to the cheapest.
_LENGTHS = ((2, 3, 4, 5), (2, 3, 4), (2, 3), (2, 2, 2, 2, 3))
_SMALL = 2  # the first pool that is small enough for a costly claim
_LONG = (5, 6, 7, 8, 9, 11)
_COSTLY_POINT = 12_000
_SETUP_STEPS = 40  # what a point costs apart from evaluating at it
_ATTEMPTS = 6
_GENERIC = (drawing.ORDINARY, drawing.LARGE, drawing.SMALL)
_EXTREME = (
    drawing.TINY,
    drawing.HUGE,
    drawing.VAST,
    drawing.MINUTE,
    drawing.POSITIVE,
    drawing.NEGATIVE,
)
_SPECIAL = (drawing.WHOLE, drawing.ZERO_OR_ONE)
_PEAK = 50  # beyond every entry that a generic spread draws
_FLOAT_SCALES = (1.0, 2.0, 0.5, 1.0, 0.2, 0.1, 0.05)


@lru_cache(maxsize=16)
def _overruns(scalar: Array) -> bool:
    """Whether a loss alone takes more than a point may. Most steps of a document read the same."""
    budget = Budget(STEPS_PER_POINT)
    with suppress(DeriveError):
        point = Sampler([scalar.entry], []).draw(0, budget, _LENGTHS[-1])
        Frame(Run(point, budget)).evaluate(scalar.entry, {})
    return budget.spent > budget.limit


class Trials:
    """The points tried for one claim so far. It is seeded, so a verdict repeats."""

    def __init__(self, claim: Claim) -> None:
        self.claim = claim
        self.inspector = Inspector(claim)
        terms = (claim.left, claim.right, *self.inspector.selectors)
        self.sampler = Sampler(terms, self.inspector.facts)
        self.failure: Failure | None = None
        self.tied = False  # a strict inequality became an equality at some special point
        self.is_in_floats = False  # the points had arrays too large for the reference evaluator
        self.valid: list[Inspection] = []
        self.obstacle = "no entry meets the conditions, or the ranges are empty"
        self.spent = 0
        self.random = Random(0)
        self._seeds = count()
        many = sum(array.is_size for array in self.sampler.arrays) > 2
        self._pool = int(many or any(map(is_equation, self.sampler.facts)))

    def screen(self) -> None:
        """A few generic points: enough to catch nearly every slip before a proof is tried."""
        if self._suits_floats() and self._screen_in_floats():
            return
        self._screen_exactly()

    def _screen_exactly(self) -> None:
        for turn in range(3 * FEWEST_POINTS):
            if self.is_over() or len(self.valid) >= FEWEST_POINTS or (turn > 3 and not self.valid):
                break
            spreads = self._all(_GENERIC[turn % len(_GENERIC)])
            # Premises such as i > 5 select nothing at the usual sizes.
            if turn > 1 + len(self.valid) and self.spent < _COSTLY_POINT:
                self._note(self._draw(spreads, _LONG, 0.0, entries=8, steps=_COSTLY_POINT), True)
            else:
                self._try_new(spreads, entries=8, enough=_COSTLY_POINT // 2)
        explore_branches(self, effort=4_000)

    def deepen(self, effort: int = 25_000) -> None:
        """What it takes to believe a claim that has no proof."""
        if not self.is_in_floats:
            self._deepen_exactly(effort)
        elif not self.failure and not self._reads_costly_scalar():
            # Floats miss kinks and tiny slips, so they decide only what the exact test cannot.
            in_floats, self.valid, self.is_in_floats = self.valid, [], False
            self._screen_exactly()
            if self.valid:
                self._deepen_exactly(effort)
            if not self.failure and len(self.valid) < FEWEST_POINTS:
                self.valid, self.is_in_floats = in_floats, True

    def _reads_costly_scalar(self) -> bool:
        defined = bodies_behind(self.claim.left, self.claim.right)
        return any(_overruns(array) for array in defined if not array.axes and not array.is_size)

    def _deepen_exactly(self, effort: int) -> None:
        rough = self.claim.relation != "=" or any(self.branching()) or self._has_discrete_inputs()
        points = 160 if rough else 24
        with ctx.workprec(8 * PRECISION):
            self._try_new({}, entries=8)
        goal = self.spent + (3 * effort if rough else effort)
        for turn in range(points):
            if self.is_over() or (self.spent > goal and turn >= FEWEST_POINTS):
                break
            self._try_varied(turn, entries=32 if rough else 96)
        self._try_long(effort // 2)
        self._try_ends(effort // 2)
        explore_branches(self, effort=2 * effort)
        if self.claim.relation != "=":
            tighten(self, effort=2 * effort)

    def find(self, lengths: Sequence[int]) -> Failure | None:
        """A failure at other sizes, if one of a few points shows it."""
        tries = (self._draw(self._all(spread), lengths, 0.0, entries=24) for spread in _GENERIC)
        return next((seen.failure for seen in tries if seen and seen.failure), None)

    def recheck(
        self, point: Point, indices: Indices, lawful: bool = True, steps: int = STEPS_PER_POINT
    ) -> Inspection | None:
        """Inspect one entry at a moved point; a `lawful` one must still meet the facts."""
        budget = Budget(steps)
        try:
            if not lawful or self.sampler.admits(point, budget):
                return self.inspector.inspect(point, budget, [indices])
        except DeriveError:
            pass
        finally:
            self.spent += budget.spent + _SETUP_STEPS
        return None

    def is_over(self) -> bool:
        limit = STEPS_PER_CLAIM if self.valid else STEPS_PER_CLAIM // 3
        return bool(self.failure) or self.spent > limit or self._pool == len(_LENGTHS)

    @cached_property
    def _has_large_table(self) -> bool:
        return has_large_table((self.claim.left, self.claim.right))

    def _suits_floats(self) -> bool:
        facts = self.sampler.facts
        return (
            self.claim.relation == "="
            and bool(self.sampler.reals)
            and self._has_large_table
            # The facts are met for one stand-in for an open function, and floats take another.
            and not open_functions(*facts, *bodies_behind(*facts).values())
        )

    def _screen_in_floats(self) -> bool:
        """Whether that settled it. The reference evaluator has the last word where it can."""
        from derive.checking.floats.comparing import Comparer  # imports NumPy

        comparer, valid = Comparer(self.inspector, self.sampler), []
        for scale in _FLOAT_SCALES:
            budget = Budget(STEPS_PER_POINT)
            try:
                point = self.sampler.draw(next(self._seeds), budget, _LENGTHS[_SMALL])
                seen = comparer.inspect(point, budget, scale)
            except Undefined:
                continue
            except DeriveError:
                break
            if seen.failure:
                exact = self.recheck(point, seen.failure.indices, steps=_COSTLY_POINT)
                self.is_in_floats = exact is None
                self.note_failure(exact or seen)
                break
            valid.append(seen)
            if len(valid) >= FEWEST_POINTS and comparer.has_taken_each_branch:
                self.is_in_floats, self.valid = True, valid
                break
        return self.is_in_floats or bool(self.failure)

    def _all(self, spread: Spread | Choice) -> Spreads:
        return dict.fromkeys(self.sampler.reals, spread)

    def branching(self) -> list[Inspection]:
        return [seen for seen in self.valid if seen.run.gaps]

    def _has_discrete_inputs(self) -> bool:
        smooth = (Values.REAL, Values.SIZE, Values.SYMMETRIC, Values.POSITIVE_DEFINITE)
        return any(array.values not in smooth for array in self.sampler.arrays)

    def _try_varied(self, turn: int, entries: int) -> None:
        kinds: list[Spread | Choice] = [*_GENERIC, *_EXTREME, *_SPECIAL]
        if turn % 2:
            spreads = {array: self.random.choice(kinds) for array in self.sampler.reals}
        else:
            spreads = dict(self._all(kinds[turn // 2 % len(kinds)]))
        self._try_new(spreads, entries, touching=0.3 * (turn % 3 == 1), generic=False)

    def _try_long(self, effort: int) -> None:
        """Sizes as large as can be afforded: ‖x‖₁ ≤ 4‖x‖₂ holds up to 16 entries."""
        if not any(array.is_size and array.body is None for array in self.sampler.arrays):
            return
        inequality = self.claim.relation != "="
        kinds = (drawing.ORDINARY, drawing.ALL_ONES, drawing.POSITIVE)[: 3 if inequality else 1]
        beyond = self.sampler.plan.candidates[-1]
        for lengths in (_LONG, (23, 29, 37), (beyond + 90, beyond + 91)):
            for kind in kinds:
                before = self.spent
                self._note(self._draw(self._all(kind), lengths, 0.0, entries=8, steps=effort))
                if self.is_over() or self.spent - before > effort // 2:
                    return

    def _try_ends(self, effort: int) -> None:
        """A long max is hardly ever taken at an end, where a slip in its limits would show."""
        sides = (self.claim.left, self.claim.right)
        nodes = walk(*sides, *bodies_behind(*sides).values())
        extremes = (n for n in nodes if isinstance(n, Reduce) and n.operator in ("max", "min"))
        if self.failure or next(extremes, None) is None or not self._has_large_table:
            return
        for seen in self.valid[:1]:
            reals = sorted(
                (slot for slot in seen.run.inputs if slot[0].values is Values.REAL),
                key=lambda slot: slot[1],
            )
            firsts = {array: (array, at) for array, at in reversed(reals)}
            lasts = {array: (array, at) for array, at in reals}
            for ends, peak in product((firsts, lasts), (_PEAK, -_PEAK)):
                point = seen.run.point.changed(dict.fromkeys(ends.values(), fmpq(peak)))
                self.note_failure(self.recheck(point, seen.passed[0], steps=effort))

    def _try_new(
        self,
        spreads: Spreads,
        entries: int,
        touching: float = 0.0,
        generic: bool = True,
        enough: int = STEPS_PER_POINT // 2,
    ) -> None:
        """A costly point makes later ones smaller, so the larger pools get less patience."""
        if self.is_over():
            return
        steps = STEPS_PER_POINT if self._pool >= _SMALL else 2 * _COSTLY_POINT + enough
        before = self.spent
        seen = self._draw(spreads, _LENGTHS[self._pool], touching, entries, steps, enough)
        self._note(seen, generic)
        if seen is None and self.spent - before > steps:
            self._pool = max(self._pool + 1, _SMALL)
        elif seen and seen.run.budget.spent > _COSTLY_POINT:
            self._pool = max(self._pool, _SMALL)

    def _note(self, seen: Inspection | None, generic: bool = False) -> None:
        self.note_failure(seen, generic)
        if seen and seen.passed:
            self.valid.append(seen)

    def note_failure(self, seen: Inspection | None, generic: bool = False) -> None:
        if seen and seen.failure:
            # "x² > 0" mostly comes with "for x ≠ 0" in words, so a tie at x = 0 is no refutation.
            if seen.failure.tie and not generic:
                self.tied = True
            else:
                self.failure = self.failure or seen.failure

    def _draw(
        self,
        spreads: Spreads,
        lengths: Sequence[int],
        touching: float,
        entries: int,
        steps: int = STEPS_PER_POINT,
        enough: int = STEPS_PER_POINT,
    ) -> Inspection | None:
        """Inspect a new point, drawing from narrower spreads while the sides are undefined.

        No further entry is begun after `enough` steps, and the point is given up after `steps`.
        """
        narrowed: dict[Array, Spread | Choice] = dict(spreads)
        for attempt in range(_ATTEMPTS):
            budget = Budget(steps)
            try:
                point = self.sampler.draw(next(self._seeds), budget, lengths, narrowed, touching)
                seen = self._inspect_selected(point, budget, entries, enough)
                if seen.failure or len(seen.passed) >= len(seen.faults):
                    return seen
                raise seen.faults[0]
            except Undefined as fault:
                self.obstacle = fault.reason
                narrowed |= self.sampler.narrowed(fault, attempt, self.random)
            except LimitError as error:
                self.obstacle = error.reason
                return None
            finally:
                self.spent += min(budget.spent, budget.limit) + _SETUP_STEPS
            if self.is_over() and not self.failure:
                break
        return None

    def _inspect_selected(
        self, point: Point, budget: Budget, entries: int, enough: int
    ) -> Inspection:
        """If the premises select no entry by chance, as α_i = C does not, make them select one."""
        telling = enumerate(self.inspector.entries(point, budget, entries))
        affordable = takewhile(lambda pair: pair[0] < 2 or budget.spent < enough, telling)
        seen = self.inspector.inspect(point, budget, (at for _, at in affordable), entries)
        selectors = self.inspector.selectors
        if seen.passed or seen.failure or seen.faults or all(map(on_sizes_alone, selectors)):
            return seen
        some = list(self.inspector.entries(point, budget, entries))
        for indices in self.random.sample(some, min(len(some), 3)):
            with suppress(Undefined):
                met = self.sampler.meet(point, [Condition(s, indices) for s in selectors], budget)
                return self.inspector.inspect(met, budget, [indices])
        return seen
