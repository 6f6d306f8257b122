"""Axes whose limits are not known yet, and what the formulas say about them.

An unknown first index or length is a size without a body. Learning it gives it one, so the unknowns
form a union-find structure that terms can mention before it is solved.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import IntEnum

from derive.algebra import affine
from derive.algebra.terms import Array, Entry, Index, Range, Term, Values, add, as_term, multiply
from derive.algebra.traversal import arrays_in, rewrite, substitute, unfold


class Weight(IntEnum):
    """How far a read is trusted to show an axis's limits, the most trusted first."""

    DECLARED = 0
    DEFINITION = 1
    CLAIM = 2
    GUESS = 3


@dataclass(frozen=True)
class Read:
    axis: Range
    position: Term
    weight: Weight
    outputs: tuple[Index, ...] = ()  # the indices on the left of the definition
    padded: bool = False
    is_layer: bool = False
    is_capped: bool = False  # a condition under its sum bounds the position from above


@dataclass
class Trail:
    """Changes that can be taken back when a reading turns out not to fit."""

    undos: list[Callable[[], object]] = field(default_factory=list)

    def append(self, target: list, item: object) -> None:
        target.append(item)
        self.undos.append(target.pop)

    def assign(self, target: object, attribute: str, value: object) -> None:
        old = getattr(target, attribute)
        setattr(target, attribute, value)
        self.undos.append(lambda: setattr(target, attribute, old))

    def put(self, target: dict, key: object, value: object) -> None:
        before = {key: target[key]} if key in target else {}
        target[key] = value
        self.undos.append(lambda: (target.pop(key), target.update(before)))

    def roll_back(self, mark: int) -> None:
        while len(self.undos) > mark:
            self.undos.pop()()


class Extents:
    def __init__(self, trail: Trail) -> None:
        self.trail = trail
        self.lows: dict[Array, None] = {}
        self.lengths: dict[Array, None] = {}
        self.reads: list[Read] = []
        self.postponed: list[Term] = []  # differences of sizes that definitions need to be 0
        self.requirements: list[Term] = []  # conditions on sizes

    def is_unknown(self, array: Array) -> bool:
        return array in self.lows or array in self.lengths

    def new_length(self, layer: Index | None = None) -> Term:
        size = Array("?", () if layer is None else (layer,), values=Values.SIZE)
        self.trail.put(self.lengths, size, None)
        return size.entry

    def new_axis(self, length: Term | None = None, layer: Index | None = None) -> Range:
        """An axis with an unknown first index. Its length may depend on a layer."""
        low = Array("?", values=Values.SIZE)
        self.trail.put(self.lows, low, None)
        return Range(low.entry, low.entry + (length or self.new_length(layer)) - 1)

    def resolve(self, size: Term, named: bool = False) -> Term:
        """Put in what is known of the unknowns and, if `named`, the author's formulas for sizes."""

        def known(node: Term) -> Term:
            if isinstance(node, Entry) and node.array.body is not None:
                array = node.array
                if self.is_unknown(array) or (named and array.is_size):
                    return self.resolve(unfold(node), named)
            return node

        return affine.collect(rewrite(size, known))

    def unknowns(self, size: Term) -> list[Array]:
        """The unknowns of a resolved size, leaving out those in the ranges of its indices."""
        atoms = (atom for monomial in affine.polynomial(size) for atom in monomial)
        found = (a for atom in atoms if not isinstance(atom, Index) for a in _arrays_of(atom))
        return [array for array in found if self.is_unknown(array)]

    def equate(self, difference: Term, may_bind: Callable[[Array], bool] = lambda _: True) -> Term:
        """Make a difference of sizes 0 by learning an unknown. Return what is left of it."""
        difference = self.resolve(difference)
        coefficients = affine.polynomial(difference)
        candidates = [
            (monomial[0], coefficient)
            for monomial, coefficient in coefficients.items()
            if len(monomial) == 1 and abs(coefficient) == 1 and isinstance(monomial[0], Entry)
        ]
        # Widths that depend on a layer give way first, and later unknowns before earlier ones.
        candidates.sort(key=lambda pair: (-len(pair[0].indices), -pair[0].array.serial))
        for unknown, coefficient in candidates:
            if self.is_unknown(unknown.array) and may_bind(unknown.array):
                value = affine.collect(unknown - as_term(coefficient) * difference)
                if self._learn(unknown, value):
                    return self.equate(difference, may_bind)
        return self.resolve(difference, named=True)

    def _learn(self, unknown: Entry, value: Term) -> bool:
        array = unknown.array
        if array in self.unknowns(value):
            # The same width at two layers: it depends on neither.
            is_shift = isinstance(value, Entry) and value.array is array
            if is_shift:
                self.trail.assign(array, "body", self.new_length())
            return is_shift
        if array.axes:
            (position,) = unknown.indices
            moving = [m[0] for m in affine.polynomial(position) if m and isinstance(m[0], Index)]
            if len(moving) != 1:
                return False
            inverse = affine.collect(array.axes[0] - position + moving[0])
            value = affine.collect(substitute(value, {moving[0]: inverse}))
        if not value.free_indices <= set(array.axes):
            return False
        self.trail.assign(array, "body", value)
        return True

    def extreme(self, position: Term, highest: bool) -> Term | None:
        """The least or greatest value of an affine index expression; sizes count as positive."""
        parts = []
        for monomial, coefficient in affine.polynomial(self.resolve(position)).items():
            indices = [atom for atom in monomial if isinstance(atom, Index)]
            sizes = [atom for atom in monomial if not isinstance(atom, Index)]
            if len(indices) > 1 or not all(_is_size(atom) for atom in sizes):
                return None
            for index in indices:
                upward = highest == (coefficient > 0)
                end = self.extreme(index.range.high if upward else index.range.low, upward)
                if end is None:
                    return None
                sizes.append(end)
            parts.append(multiply((as_term(coefficient), *sizes)))
        return affine.collect(add(parts))


def _arrays_of(atom: Term) -> list[Array]:
    return [atom.array] if isinstance(atom, Entry) else arrays_in(atom)


def _is_size(atom: Term) -> bool:
    if isinstance(atom, Entry):
        return atom.array.is_size
    return not atom.free_indices and all(a.is_size for a in arrays_in(atom))


def moving_indices(position: Term) -> list[Index]:
    """The indices that an index expression adds up."""
    atoms = (atom for monomial in affine.polynomial(position) for atom in monomial)
    return list(dict.fromkeys(atom for atom in atoms if isinstance(atom, Index)))


def describe(size: Term) -> str:
    """A resolved size in the author's letters."""
    text = ""
    for monomial, coefficient in affine.polynomial(size).items():
        names = [_describe_atom(atom) for atom in monomial]
        number = [] if abs(coefficient) == 1 and names else [str(abs(coefficient))]
        text += (" - " if coefficient < 0 else " + ") + " ".join(number + names)
    return text.removeprefix(" + ").strip() or "0"


def _describe_atom(atom: Term) -> str:
    if isinstance(atom, Index):
        return atom.letter
    if not isinstance(atom, Entry):
        return "(...)"
    text = atom.array.template
    for axis, position in enumerate(atom.indices):
        text = text.replace(f"#{axis}", describe(position))
    return text
