"""The node types.

Every term is a scalar; arrays appear only through their entries. Nodes are immutable and interned,
so `is` is structural equality. They never rewrite on construction, so the author's form is kept.
`a - b` is `Add((a, Mul((-1, b))))` and `a / b` is `Mul((a, Pow(b, -1)))`.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import Enum
from fractions import Fraction
from functools import cached_property
from itertools import count
from typing import Literal

from numeric.interning import Interned

Relation = Literal["=", "!=", "<", "<=", ">", ">="]
Reduction = Literal["sum", "prod", "max", "min"]

_serials = count()


class Values(Enum):
    """What the entries of an input may be. Bounds, such as λ > 0, are premises of a claim."""

    REAL = "real"
    SIZE = "size"  # a positive integer: a length, depth, stride or padding
    BINARY = "binary"  # 0 or 1
    SIGN = "sign"  # -1 or 1
    ONE_HOT = "one-hot"  # binary, with a single 1 along the last axis
    SYMMETRIC = "symmetric"  # in the last two axes; derivatives treat the entries as independent
    POSITIVE_DEFINITE = "positive definite"  # and symmetric


@dataclass(eq=False, repr=False)
class Array:
    """A named quantity: an input if `body` is None, else defined by `body` in terms of `axes`.

    Arrays compare by identity, so a symbol that is defined anew is another array. Whoever makes one
    may fill in its fields until it is handed over; that is how a recursion refers to itself.

    A scalar has no axes. A later axis may depend on an earlier one, as the width `n[l]` does on the
    layer `l`. A size is an array too, and may have a body, as `H' = H - K + 1` has.
    """

    name: str  # as Python spells it: y_hat, lambda_, W_1
    axes: tuple[Index, ...] = ()
    body: Term | None = None
    values: Values | Range = Values.REAL  # a Range makes the entries labels, usable as indices
    template: str = ""  # LaTeX of an entry, with #0, #1, ... for its indices: \hat{y}_{#0}^{(#1)}
    # LaTeX of the vector or matrix that the last `own_rank` axes form; it still has the others.
    whole: str = ""
    own_rank: int = 0
    may_be_zero: bool = False  # for a size that only shifts an index, as a padding does
    serial: int = field(default_factory=_serials.__next__)  # a repeatable order to sort by

    def __post_init__(self) -> None:
        slots = ",".join(f"#{axis}" for axis in range(len(self.axes)))
        self.template = self.template or (f"{self.name}_{{{slots}}}" if slots else self.name)

    def __getitem__(self, indices: Term | tuple[Term, ...]) -> Entry:
        return Entry(self, indices if isinstance(indices, tuple) else (indices,))

    @property
    def entry(self) -> Entry:
        """The generic entry, indexed by the array's own axes."""
        return Entry(self, self.axes)

    @property
    def is_size(self) -> bool:
        return self.values is Values.SIZE

    @property
    def is_whole(self) -> bool:
        """Whether it is a size or holds labels, so that it counts and has no slope."""
        return self.is_size or isinstance(self.values, Range)

    @property
    def is_symmetric(self) -> bool:
        return self.values in (Values.SYMMETRIC, Values.POSITIVE_DEFINITE)

    def __repr__(self) -> str:
        return self.name


@dataclass(eq=False, repr=False)
class Function:
    """A function of scalars. Its `body` mentions nothing but its `parameters`.

    Without a body it is a primitive, named as SymPy names it, or else any smooth function.
    """

    name: str
    parameters: tuple[Array, ...]
    body: Term | None = None
    primitive: bool = False
    # LaTeX of a call, with #0, #1, ... for the arguments and #' where primes go: \sigma#'(#0)
    template: str = ""
    serial: int = field(default_factory=_serials.__next__)

    def __call__(self, *arguments: Term) -> Call:
        return Call(self, arguments, ())

    def __repr__(self) -> str:
        return self.name


@dataclass(frozen=True, eq=False)
class Range(metaclass=Interned):
    """The integers from `low` to `high`, both included; empty if `high < low`."""

    low: Term
    high: Term


@dataclass(frozen=True, eq=False)
class States(metaclass=Interned):
    """Every configuration of a vector of `units`, such as {0,1}^m."""

    values: Values  # BINARY, SIGN or ONE_HOT
    units: Range


Domain = Range | States


class Term(metaclass=Interned):
    """A scalar. The operators build nodes as written, and simplify nothing."""

    @property
    def parts(self) -> tuple[Term, ...]:
        """The terms directly inside, the indices that it binds included."""
        return ()

    @property
    def binds(self) -> tuple[Index, ...]:
        return ()

    @cached_property
    def free_indices(self) -> frozenset[Index]:
        """The unbound indices, with those that their ranges depend on."""
        return frozenset().union(*(part.free_indices for part in self.parts)) - set(self.binds)

    def __add__(self, other: Term | int) -> Term:
        return Add((self, as_term(other)))

    def __radd__(self, other: int) -> Term:
        return Add((as_term(other), self))

    def __sub__(self, other: Term | int) -> Term:
        return Add((self, -as_term(other)))

    def __rsub__(self, other: int) -> Term:
        return Add((as_term(other), -self))

    def __mul__(self, other: Term | int) -> Term:
        return Mul((self, as_term(other)))

    def __rmul__(self, other: int) -> Term:
        return Mul((as_term(other), self))

    def __truediv__(self, other: Term | int) -> Term:
        return Mul((self, Pow(as_term(other), MINUS_ONE)))

    def __rtruediv__(self, other: int) -> Term:
        return as_term(other) / self

    def __pow__(self, other: Term | int) -> Term:
        return Pow(self, as_term(other))

    def __neg__(self) -> Term:
        return Num(-self.value) if isinstance(self, Num) else Mul((MINUS_ONE, self))


@dataclass(frozen=True, eq=False)
class Num(Term):
    """An exact number. Make one with `as_term`."""

    value: Fraction


@dataclass(frozen=True, eq=False)
class Index(Term):
    """A variable that runs over `domain`. Its name is LaTeX: `i`, `k'`, `\\mu`."""

    name: str
    domain: Domain

    @property
    def parts(self) -> tuple[Term, ...]:
        return (self.range.low, self.range.high)

    @property
    def letter(self) -> str:
        """The name without the `#n` that tells drafts apart; empty if no one has named it."""
        return self.name.partition("#")[0]

    @property
    def range(self) -> Range:
        """The domain, or for a configuration the range of its units."""
        return self.domain if isinstance(self.domain, Range) else self.domain.units

    @cached_property
    def free_indices(self) -> frozenset[Index]:
        return self.range.low.free_indices | self.range.high.free_indices | {self}


@dataclass(frozen=True, eq=False)
class Entry(Term):
    """One entry of an array. Reading out of range is an error, unless a false guard stops it."""

    array: Array
    indices: tuple[Term, ...]

    @property
    def parts(self) -> tuple[Term, ...]:
        return self.indices


@dataclass(frozen=True, eq=False)
class Unit(Term):
    """The value of unit `position` in a configuration: h_j under a sum over h."""

    state: Term  # an Index over States
    position: Term

    @property
    def parts(self) -> tuple[Term, ...]:
        return (self.state, self.position)


@dataclass(frozen=True, eq=False)
class Add(Term):
    terms: tuple[Term, ...]

    @property
    def parts(self) -> tuple[Term, ...]:
        return self.terms


@dataclass(frozen=True, eq=False)
class Mul(Term):
    """A product. A false guard among its factors, or theirs, makes it 0 whatever the rest is."""

    factors: tuple[Term, ...]

    @property
    def parts(self) -> tuple[Term, ...]:
        return self.factors


@dataclass(frozen=True, eq=False)
class Pow(Term):
    base: Term
    exponent: Term

    @property
    def parts(self) -> tuple[Term, ...]:
        return (self.base, self.exponent)


@dataclass(frozen=True, eq=False)
class Call(Term):
    """A function's value, differentiated once for each argument position listed in `primes`."""

    function: Function
    arguments: tuple[Term, ...]
    primes: tuple[int, ...]

    @property
    def parts(self) -> tuple[Term, ...]:
        return self.arguments


@dataclass(frozen=True, eq=False)
class Guard(Term):
    """[left relation right]: 1 if it holds, else 0. Kronecker's δ is [i = j].

    A condition is any term that is 0 or 1: a guard, a product of conditions, or a call of `OR`.
    """

    relation: Relation
    left: Term
    right: Term

    @property
    def parts(self) -> tuple[Term, ...]:
        return (self.left, self.right)


@dataclass(frozen=True, eq=False)
class Cases(Term):
    """The value of the first condition that holds; undefined if none does. `ONE` is "otherwise"."""

    values: tuple[Term, ...]
    conditions: tuple[Term, ...]

    @property
    def parts(self) -> tuple[Term, ...]:
        return (*self.values, *self.conditions)


@dataclass(frozen=True, eq=False)
class Reduce(Term):
    """Σ, Π, max or min of `body` over `index`.

    A restricted sum has a guard as a factor of its body. A restricted max or min has a `Cases`
    with one branch as its body, and skips the indices at which the condition fails.
    """

    operator: Reduction
    index: Index
    body: Term

    @property
    def parts(self) -> tuple[Term, ...]:
        return (self.index, self.body)

    @property
    def binds(self) -> tuple[Index, ...]:
        return (self.index,)


@dataclass(frozen=True, eq=False)
class Determinant(Term):
    """The determinant of the matrix whose entry at (`row`, `column`) is `body`."""

    row: Index
    column: Index
    body: Term

    @property
    def parts(self) -> tuple[Term, ...]:
        return (self.row, self.column, self.body)

    @property
    def binds(self) -> tuple[Index, ...]:
        return (self.row, self.column)


@dataclass(frozen=True, eq=False)
class Inverse(Term):
    """The entry `at` of the inverse of the matrix whose entry at (`row`, `column`) is `body`."""

    row: Index
    column: Index
    body: Term
    at: tuple[Term, Term]  # outside the scope of `row` and `column`

    @property
    def parts(self) -> tuple[Term, ...]:
        return (self.row, self.column, self.body, *self.at)

    @property
    def binds(self) -> tuple[Index, ...]:
        return (self.row, self.column)

    @cached_property
    def free_indices(self) -> frozenset[Index]:
        inside = Determinant(self.row, self.column, self.body).free_indices
        return inside | self.at[0].free_indices | self.at[1].free_indices


@dataclass(frozen=True, eq=False)
class Derivative(Term):
    """The rate of change of `body` as the one entry `wrt` is nudged, through all definitions.

    If `wrt` is defined, the nudge is added to its value and everything downstream is recomputed.
    """

    body: Term
    wrt: Entry

    @property
    def parts(self) -> tuple[Term, ...]:
        return (self.body, self.wrt)


@dataclass(frozen=True, eq=False)
class Opaque(Term):
    """Any smooth function of all the entries of `inputs`: a loss that the author leaves open.

    With `partials` it is that function's direct partial derivative by those entries.
    """

    name: str  # LaTeX
    inputs: tuple[Array, ...]
    partials: tuple[Entry, ...]

    @property
    def parts(self) -> tuple[Term, ...]:
        return self.partials


def as_term(value: Term | Fraction | int) -> Term:
    return value if isinstance(value, Term) else Num(Fraction(value))


ZERO, ONE, MINUS_ONE = as_term(0), as_term(1), as_term(-1)
TWO, HALF = as_term(2), as_term(Fraction(1, 2))


def add(terms: Iterable[Term]) -> Term:
    """Sum the terms, without zeros and without a node for fewer than two."""
    kept = tuple(term for term in terms if term is not ZERO)
    return Add(kept) if len(kept) > 1 else kept[0] if kept else ZERO


def multiply(factors: Iterable[Term]) -> Term:
    """Multiply the factors, without ones and without a node for fewer than two."""
    kept = tuple(factor for factor in factors if factor is not ONE)
    if ZERO in kept:
        return ZERO
    return Mul(kept) if len(kept) > 1 else kept[0] if kept else ONE


def sum_over(indices: Iterable[Index], body: Term) -> Term:
    """Σ over each of the indices, the first outermost."""
    for index in reversed(tuple(indices)):
        body = Reduce("sum", index, body)
    return body


def within(position: Term, span: Range) -> Term:
    """[low ≤ position ≤ high]."""
    return Guard("<=", span.low, position) * Guard("<=", position, span.high)
