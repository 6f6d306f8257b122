"""Which formulas one step needs, and what each of its quantities depends on."""

from collections import Counter

from derive.errors import Place
from derive.meaning import forms
from derive.meaning.mentions import Mention, Stem
from derive.meaning.rereading.equations import Equation, Equations, letter_of
from derive.syntax.tree import Chain, Node

MOST_FORMULAS = 40
Quantity = tuple[Stem, tuple[Node, ...]]  # `x_i` and `x_j` are one, and `x_1` is another


def quantity(mention: Mention) -> Quantity:
    return mention.stem, tuple(filter(forms.is_number, mention.indices))


class Needs:
    def __init__(self, formulas: Equations, link: Chain, position: int) -> None:
        self.formulas, self.link, self.position = formulas, link, position
        self.section = formulas.passages[position].span.section
        self.variables = {x for _, by in forms.derivatives_in(link) for x in self.quantities(by)}
        self.unread: Counter[Place] = Counter()  # how many values of each formula were given up
        self._subjects = {letter_of(head) for head in map(formulas.head, link.sides) if head}
        self._in_force: dict[Mention, list[Equation]] = {}
        self._below: dict[Node, set[Quantity]] = {}

    def quantities(self, node: Node) -> list[Quantity]:
        return [*map(quantity, self.formulas.lexicon.mentions_in(node))]

    def in_force(self, use: Mention) -> list[Equation]:
        if use not in self._in_force:
            self._in_force[use] = self.formulas.in_force(use, self.position, self.is_usable)
        return self._in_force[use]

    def is_usable(self, formula: Equation, has_numbers: bool = False) -> bool:
        """A number for a symbol may make a wrong step true, as may the solution of `∇J = 0`."""
        is_later = formula.position >= self.position
        if is_later and formula.passage.span.section != self.section:
            return False
        # A claim that is repeated must not confirm itself.
        if letter_of(formula.head) in self._subjects and (is_later or not formula.is_firm):
            return False
        has_numbers |= any(map(forms.is_number, self.link.sides))
        if forms.is_number(formula.values[0]) and not has_numbers:
            return False
        return not (formula.is_solution and quantity(formula.head) in self.variables)

    def value(self, formula: Equation) -> Node | None:
        """The first side of its chain that has not been given up."""
        values = self.before_step(formula, formula.values)
        return next(iter(values[self.unread[formula.place] :]), None)

    def before_step(self, formula: Equation, values: tuple[Node, ...]) -> tuple[Node, ...]:
        """In its own chain, a step rests only on the sides before it."""
        if formula.position == self.position and self.link.sides[1] in values:
            return values[: values.index(self.link.sides[1])]
        return values

    def of(self, *nodes: Node) -> list[Equation]:
        """Each formula after those that it needs itself."""
        needed: list[Equation] = []
        begun: set[Equation] = set()

        def visit(node: Node) -> None:
            for use in dict.fromkeys(self.formulas.lexicon.mentions_in(node)):
                for formula in self.in_force(use):
                    if formula not in begun and len(begun) <= MOST_FORMULAS:
                        begun.add(formula)
                        visit(self.value(formula) or formula.values[0])
                        needed.append(formula)

        for node in nodes:
            visit(node)
        return needed

    def below(self, node: Node) -> set[Quantity]:
        """Its own quantities, and all that formulas show them to depend on."""
        if node not in self._below:
            values = (value for formula in self.of(node) for value in formula.values)
            self._below[node] = {x for part in (node, *values) for x in self.quantities(part)}
        return self._below[node]

    def varies(self, *nodes: Node) -> bool:
        """Whether one of them may depend on a variable of the step's derivatives."""
        letters = {stem.name.text.lower() for stem, _ in self.variables}
        return any(stem.name.text.lower() in letters for n in nodes for stem, _ in self.below(n))
