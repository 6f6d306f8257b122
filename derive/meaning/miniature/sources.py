"""The formulas and stated numbers from which the symbols of one step may take their values."""

import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property

from derive.meaning import calls, forms, prose
from derive.meaning.mentions import Mention, Stem
from derive.meaning.miniature.ranks import Ranks
from derive.meaning.miniature.symbols import Names
from derive.meaning.passages import Passage
from derive.meaning.rereading.equations import Equation, letter_of
from derive.meaning.rereading.needs import Needs
from derive.meaning.rereading.surroundings import Surroundings
from derive.syntax import children, map_children
from derive.syntax.tree import Chain, Missing, Name, Node, Number, Scripted, Terms, Unreadable

_BESIDE = re.compile(r"\s*[|=]\s*(-?)(\d+(?:\.\d+)?)\s*(?:[|,;]|\.?$|\.\s)", re.MULTILINE)
_UNITS = (Number("0"), Number("1"))
_CONSIDERED = 48  # numbers for the entries of one symbol
_WHERE = 6  # clauses after a step that may still give its numbers


@dataclass(frozen=True, eq=False)
class Source:
    head: Mention
    formals: tuple[Node, ...] | None
    values: tuple[Node, ...]  # the first that can be read is taken
    equation: Equation | None = None  # None for a stated number


def is_numeric(node: Node) -> bool:
    """Numbers, and standard functions of them."""
    parts = [*forms.descendants(node)]
    names = (part for part in parts if isinstance(part, Name))
    return (
        any(isinstance(part, Number) for part in parts)
        and not any(isinstance(part, Missing | Unreadable) for part in parts)
        and all(
            x.text in ("e", "sigma", *forms.TRANSPOSES) or calls.takes_bare_argument(x)
            for x in names
        )
    )


class Numbers:
    """Each `w = 0.3` of a document, in a formula, in a table, or as put into a formula."""

    def __init__(self, names: Names, passages: list[Passage]) -> None:
        self._names = names
        self._stated: dict[Stem, list[tuple[int, Source]]] = defaultdict(list)
        self._known: set[tuple[Stem, tuple[Node, ...]]] = set()
        opening: Node = Missing()
        for position, passage in enumerate(passages):
            chain = passage.chain
            if chain is None:
                self._note_beside(position, passage)
            elif {sign.text for sign in chain.signs} <= {"=", ":=", "approx"}:
                opening = opening if chain.sides[0] == Missing() else chain.sides[0]
                for side in dict.fromkeys((opening, *chain.sides[:-1])):
                    self._note(position, side, chain.sides[-1])
                self._note_substitutions(position, chain)

    def _note(self, position: int, left: Node, value: Node) -> None:
        head = self._names.read(left)
        is_case = (
            head
            and not all(map(forms.is_number, head.indices))
            and forms.integer(value) in (-1, 0, 1)
        )
        if head and head.power is None and is_numeric(value) and not is_case:
            self._known.add((head.stem, head.indices))
            self._stated[head.stem].append((position, Source(head, None, (value,))))

    def _note_beside(self, position: int, passage: Passage) -> None:
        if passage.is_first and (found := _BESIDE.match(passage.span.after)):
            self._note(position, passage.node, Terms((Number(found[2]),), (found[1] or "+",)))

    def _note_substitutions(self, position: int, chain: Chain) -> None:
        """Only of symbols that had no number, as a slip may put in the wrong one."""
        for formula, numbers in zip(chain.sides, chain.sides[1:], strict=False):
            for name, number in self._paired(formula, numbers) if is_numeric(numbers) else ():
                head = self._names.read(name)
                if head and (head.stem, head.indices) not in self._known:
                    self._note(position, name, number)

    def _paired(self, formula: Node, numbers: Node) -> Iterator[tuple[Node, Node]]:
        if self._names.read(formula):
            yield formula, numbers
        elif map_children(formula, lambda _: Missing()) == map_children(
            numbers, lambda _: Missing()
        ):
            for pair in zip(children(formula), children(numbers), strict=True):
                yield from self._paired(*pair)

    def of(self, stem: Stem, position: int, is_subject: bool) -> list[Source]:
        """The latest first. A number that a step itself states is none of them."""
        stated = self._stated.get(stem, [])
        middle = bisect(stated, position, key=lambda each: each[0])
        stated = stated[max(0, middle - _CONSIDERED) : middle + _WHERE]
        later = [x for n, x in stated if position < n <= position + _WHERE and not is_subject]
        return [*(source for n, source in reversed(stated) if n < position), *later]


def _for_any_layer(head: Mention, values: tuple[Node, ...]) -> tuple[Mention, tuple[Node, ...]]:
    """What `δ^L = ∂C/∂z^L` defines is meant for the other layers too."""
    last, layer = Name("L"), Name("l")
    if head.sups != (last,):
        return head, values

    def general(node: Node) -> Node:
        if isinstance(node, Scripted) and node.sup:
            return replace(node, sup=forms.replaced(node.sup, last, layer))
        return node

    return replace(head, sups=(layer,)), (forms.everywhere(values[0], general),)


class Sources:
    def __init__(self, names: Names, numbers: Numbers, needs: Needs, around: Surroundings) -> None:
        self._names, self._numbers, self.needs, self._around = names, numbers, needs, around
        self._subjects = {head.stem for head in map(names.read, needs.link.sides) if head}
        self.formulas = cache(self._formulas)
        own = (x for each in needs.of(needs.link) for x in forms.derivatives_in(each.values[0]))
        pairs = dict.fromkeys(
            [*around.derivatives(needs.position), *own, *forms.derivatives_in(needs.link)]
        )
        named = (
            (forms.split_call(forms.unbracketed(of))[0], forms.unbracketed(by)) for of, by in pairs
        )
        read = (
            (names.read(of), names.read(by))
            for of, by in named
            if not calls.takes_bare_argument(of)
        )
        # Each quantity that is differentiated nearby, with the variable.
        self.derivatives = [(of, by) for of, by in read if of and by and not (of.power or by.power)]

    @cached_property
    def ranks(self) -> Ranks:
        """By the step, the formulas that it needs and the last declarations of their symbols."""
        needs = self.needs
        nodes = [
            needs.link,
            *(each.with_value(each.values[0]).node for each in needs.of(needs.link)),
        ]
        letters = {letter_of(m) for node in nodes for _, m in self._names.within(node)}
        declared = self._around.declarations(letters, needs.position)
        return Ranks(
            self._names, [*nodes, *(x.node for x in declared if x.span.section == needs.section)]
        )

    def numbers(self, stem: Stem) -> list[Source]:
        return self._numbers.of(stem, self.needs.position, stem in self._subjects)

    def _formulas(self, stem: Stem) -> list[Source]:
        """The likeliest first."""
        needs = self.needs
        near = needs.formulas.near((stem.name.text.lower(), stem.name.accents), needs.position)
        sources = (self._source(each) for each in near if needs.is_usable(each, has_numbers=True))
        own = [source for source in sources if source and source.head.stem == stem]
        return sorted(own, key=self._order)

    def _source(self, equation: Equation) -> Source | None:
        callee, inside = forms.split_call(equation.left)
        head, values = self._names.read(callee), equation.values
        if equation.place == self.needs.link.signs[0].place or self._may_follow(equation):
            return None
        if head and forms.derivative_parts(values[0]):
            head, values = _for_any_layer(head, values)
        if equation.position == self.needs.position and self.needs.link.sides[1] in values:
            values = values[: values.index(self.needs.link.sides[1])]
        is_start = head is not None and 0 in map(forms.integer, head.indices)  # x_0 = 1, h_0 = 0
        general = [x for x in values if not is_numeric(x) or (is_start and x in _UNITS)]
        formals = forms.items(inside) if inside else None
        return Source(head, formals, (*general,), equation) if head and general else None

    def _may_follow(self, equation: Equation) -> bool:
        """A later formula may have been solved from the step, unless it explains a symbol."""
        needs, passage = self.needs, equation.passage
        is_explained = passage.lead == "where" or prose.EXPLAINS.search(passage.words)
        is_needed = needs.variables and not any(map(forms.is_number, needs.link.sides))
        return equation.position > needs.position and not (is_explained or is_needed)

    def _order(self, source: Source) -> tuple[int, ...]:
        """Of two formulas in one section, that which shows more of the step's variables."""
        needs, equation = self.needs, source.equation
        assert equation is not None
        indices, lexicon = source.head.indices, self._names.lexicon
        is_last = any(lexicon.sizes.intersection(forms.letters_in(slot)) for slot in indices)
        is_far = equation.passage.span.section != needs.section
        sections = abs(equation.passage.span.section - needs.section)
        return (
            not forms.derivative_parts(source.values[0]),
            not equation.is_firm,
            not is_last,
            is_far and equation.position > needs.position,
            sections,
            -len(
                {stem for stem, _ in needs.variables}
                & {x for x, _ in needs.below(source.values[0])}
            ),
            -sum(map(forms.is_number, indices)),
            equation.position > needs.position,
            abs(equation.position - needs.position),
        )
