"""A term at another value of a layer of units, through all the definitions that depend on it.

Each such definition is copied, with one more leading axis for each free index of the value. That is
how `E`, defined for one vector `h`, comes to stand under a sum over all configurations.
"""

import re
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace

from derive.algebra.affine import collect, length
from derive.algebra.terms import (
    ONE,
    ZERO,
    Array,
    Derivative,
    Entry,
    Index,
    Opaque,
    Range,
    Reduce,
    States,
    Term,
    Unit,
    Values,
    multiply,
)
from derive.algebra.traversal import (
    arrays_behind,
    arrays_in,
    bodies_behind,
    fresh_index,
    rewrite,
    substitute,
    walk,
)
from derive.errors import NotationError

FINITE = (Values.BINARY, Values.SIGN, Values.ONE_HOT)


@dataclass(frozen=True)
class Argument:
    """`value`, in terms of the layer's axes and of `free`, is to replace the layer."""

    layer: Array
    value: Term
    free: tuple[Index, ...]
    latex: str  # with #0, #1, ... for the free indices


def symbol_of(layer: Array) -> str:
    """The LaTeX of a whole layer."""
    return layer.whole or layer.name


def states_of(layer: Array) -> States:
    """Every configuration of a layer. The units of a feature map are numbered row by row."""
    assert isinstance(layer.values, Values) and layer.values in FINITE
    if len(layer.axes) == 1:
        return States(layer.values, layer.axes[0].range)
    if layer.values is Values.ONE_HOT:
        raise NotationError(f"the one-hot rows of {layer.name} cannot be enumerated together")
    return States(layer.values, Range(ONE, multiply(length(axis.range) for axis in layer.axes)))


def indices_in(*terms: Term) -> list[Index]:
    """Free and bound indices alike, in order of appearance."""
    return [node for node in walk(*terms) if isinstance(node, Index)]


def enumerated(term: Term) -> list[States]:
    """The configurations that the term sums over, in its definitions too."""
    bodies = bodies_behind(term).values()
    domains = (node.index.domain for node in walk(term, *bodies) if isinstance(node, Reduce))
    return [domain for domain in domains if isinstance(domain, States)]


def shift_slots(latex: str, offset: int) -> str:
    return re.sub(r"#(\d+)", lambda slot: f"#{int(slot[1]) + offset}", latex)


class Specialiser:
    """Makes each copy once, and shows it with its arguments: `E(v^{(n)}, h)`."""

    def __init__(self, layers: Iterable[Array] = ()) -> None:
        self.layers = list(layers)
        self.made: dict[Hashable, Array] = {}
        # Templates in which <serial> stands for a layer that has not been given a value.
        self._patterns: dict[Array, str] = {}

    def keep(self, key: Hashable, array: Array) -> None:
        self.made[key] = array

    @staticmethod
    def slot(layer: Array) -> str:
        return f"<{layer.serial}>"

    def show_as(self, array: Array, pattern: str) -> None:
        """Give the array a template in which `slot(layer)` shows the argument for that layer."""
        self._patterns[array] = pattern
        for layer in self.layers:
            pattern = pattern.replace(self.slot(layer), symbol_of(layer))
        array.template = pattern

    def configuration(self, layer: Array, state: Index) -> Argument:
        if len(layer.axes) == 1:
            return Argument(layer, Unit(state, layer.axes[0]), (state,), "#0")
        if layer not in self.made:
            own = Index(symbol_of(layer), state.domain)
            number: Term = ZERO
            for axis in layer.axes:
                number = number * length(axis.range) + axis - axis.range.low
            view = Array(f"{layer.name}_at", (own, *layer.axes), Unit(own, collect(number + 1)))
            view.template = "{#0}_{" + "".join(f"#{n + 1}" for n in range(len(layer.axes))) + "}"
            self.keep(layer, view)
        return Argument(layer, self.made[layer][(state, *layer.axes)], (state,), "#0")

    def new_state(self, layer: Array, term: Term) -> Index:
        return fresh_index(symbol_of(layer), states_of(layer), term.free_indices)

    def summed(self, term: Term, *layers: Array) -> Term:
        """Σ over every configuration of the layers, the first outermost."""
        for layer in reversed(layers):
            state = self.new_state(layer, term)
            term = Reduce("sum", state, self.at(term, self.configuration(layer, state)))
        return term

    def at(self, term: Term, argument: Argument) -> Term:
        if argument.value is argument.layer.entry:
            return term
        # Stand-ins that no binder can capture, and that are the same for every caller.
        generic = tuple(Index(f"#{n}", index.domain) for n, index in enumerate(argument.free))
        value = substitute(argument.value, dict(zip(argument.free, generic, strict=True)))
        general = replace(argument, value=value, free=generic)
        copies: dict[Array, Array] = {}
        for array in arrays_behind(term):
            if array.body is not None and any(
                used is argument.layer or used in copies for used in arrays_in(array.body)
            ):
                key = array, argument.layer, value
                if key not in self.made:
                    self.keep(key, self._copy(array, general, argument.free, copies))
                copies[array] = self.made[key]
        return _redirected(term, general, argument.free, copies)

    def _copy(
        self, array: Array, general: Argument, like: tuple[Index, ...], copies: dict[Array, Array]
    ) -> Array:
        assert array.body is not None
        extra: list[Index] = []
        for index in like:
            name = index.letter or "n"
            extra.append(fresh_index(name, index.domain, [*array.axes, *extra]))
        body = _redirected(array.body, general, tuple(extra), copies)
        copy = Array(
            f"{array.name.removesuffix('_at')}_at",
            (*extra, *array.axes),
            body,
            own_rank=array.own_rank,
        )
        pattern = shift_slots(self._pattern(array), len(extra))
        self.show_as(copy, pattern.replace(self.slot(general.layer), general.latex))
        return copy

    def _pattern(self, array: Array) -> str:
        if array in self._patterns:
            return self._patterns[array]
        behind = arrays_behind(array.entry)
        slots = ", ".join(self.slot(layer) for layer in self.layers if layer in behind)
        return f"{array.template}({slots})" if slots else array.template


def _redirected(
    term: Term, general: Argument, free: tuple[Index, ...], copies: dict[Array, Array]
) -> Term:
    layer = general.layer

    def redirect(node: Term) -> Term:
        if isinstance(node, Entry) and node.array is layer:
            return substitute(general.value, dict(zip(layer.axes, node.indices, strict=True)))
        if isinstance(node, Entry) and node.array in copies:
            return copies[node.array][(*general.free, *node.indices)]
        return node

    for node in walk(term):
        if isinstance(node, Derivative) and node.wrt.array is layer:
            raise NotationError(f"{layer.name} is given a value, so nothing can be derived by it")
        if isinstance(node, Opaque) and any(a is layer or a in copies for a in node.inputs):
            raise NotationError(f"{node.name} is not defined, so it cannot take other arguments")
    return substitute(rewrite(term, redirect), dict(zip(general.free, free, strict=True)))
