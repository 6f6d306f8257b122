"""A link with a plain symbol for each quantity that it only names.

`p(x | θ)`, `E[x]` and `∂L/∂z` need not be understood for a step to be algebra among them. Under a
derivative, such a quantity is any function of the variable, so that the rules of calculus are
tested and nothing else is assumed.
"""

from collections.abc import Container
from dataclasses import dataclass, replace

from derive.errors import NotationError
from derive.meaning import calls, forms
from derive.meaning.lexicon import Lexicon
from derive.meaning.mentions import Mention, Stem, unstyled
from derive.meaning.usage import is_transpose
from derive.syntax import children, map_children, to_latex
from derive.syntax.tree import (
    Bracket,
    Chain,
    Listing,
    Name,
    Node,
    Product,
    Quotient,
    Scripted,
    Terms,
)

VARIABLE = Name("variable")


@dataclass(frozen=True)
class Roles:
    """What the document shows of the symbols in a link."""

    functions: Container[Stem]  # of one number, and of nothing else
    factors: Container[Stem]  # before a bracket, they multiply it
    varying: Container[Stem]  # they may depend on other symbols


def _is_bare_nabla(node: Node) -> bool:
    return forms.word(node) == "nabla" and not (isinstance(node, Scripted) and node.sub)


def _joints(call: Node) -> list[Node]:
    """`P(a, b)` and `P(b)` for `P(a | b)`, with their events in one order."""
    callee, inside = forms.split_call(call)
    if forms.word(callee) not in ("p", "P", "Pr") or not isinstance(inside, Listing):
        return []
    if inside.separators.count("|") > 1 or not {*inside.separators} <= {",", "|"}:
        return []
    given = inside.items[inside.separators.index("|") + 1 :] if "|" in inside.separators else ()
    events = filter(None, (inside.items, given))
    return [forms.call(callee, *sorted(each, key=to_latex)) for each in events]


class Abstraction:
    def __init__(self, link: Chain, lexicon: Lexicon, roles: Roles) -> None:
        self._lexicon, self._roles = lexicon, roles
        self.quantities: dict[Node, Name] = {}  # by their form, with `#0` for the first index
        self.functions: dict[Name, None] = {}  # each takes the variable and a quantity
        operators = [node for node in forms.descendants(link) if forms.is_big_operator(node)]
        self._bound = {
            forms.letter(unstyled(node))
            for operator in operators
            if isinstance(operator, Scripted) and operator.sub is not None
            for item in forms.items(operator.sub)
            for node in forms.slots(item.sides[0] if isinstance(item, Chain) else item)
        } - {""}
        slots = (slot for mention in lexicon.mentions_in(link) for slot in mention.indices)
        self._states = self._bound - {x for slot in slots for x in forms.letters_in(slot)}
        self._variable = self._main_variable(link)
        self.link = replace(link, sides=(*map(self._abstract, link.sides),))

    @property
    def templates(self) -> dict[Name, str]:
        """The LaTeX of each new symbol."""
        found = {name: to_latex(form) for form, name in self.quantities.items()}
        return found | ({VARIABLE: to_latex(self._variable)} if self._variable else {})

    def _main_variable(self, link: Chain) -> Node | None:
        """That of the derivatives which act on more than a name."""
        found = set()
        for node in forms.descendants(link):
            if isinstance(node, Quotient) and forms.is_derivative(node):
                body = forms.factors(node.numerator)[1:]
                if not body or not self._is_name(forms.run(body)):
                    found.add(forms.run(forms.factors(node.denominator)[1:]))
            elif forms.is_derivative_operator(node) and isinstance(node, Scripted) and node.sub:
                found.add(node.sub)
            elif isinstance(node, Product) and any(map(_is_bare_nabla, node.factors)):
                raise NotationError("the variable of ∇ is not clear")
        variable = found.pop() if found else None
        mention = self._lexicon.mention(variable) if variable else None
        is_plain = mention and not mention.power and not self._indices(mention) & self._bound
        if found or (variable and not is_plain):
            raise NotationError("the link has no one variable")
        return variable

    @staticmethod
    def _indices(mention: Mention) -> set[str]:
        return {letter for slot in mention.indices for letter in forms.letters_in(slot)}

    def _is_name(self, node: Node) -> bool:
        callee, inside = forms.split_call(node)
        mention = self._lexicon.mention(callee)
        if mention is None or mention.power is not None:
            return False
        return inside is None or self._is_unread_call(callee, forms.factors(node)[1])

    def _is_unread_call(self, callee: Node, bracket: Node) -> bool:
        mention, inner = self._lexicon.mention(callee), forms.base(bracket)
        if mention is None or not forms.is_round(bracket) or calls.takes_bare_argument(callee):
            return False
        assert isinstance(inner, Bracket)
        if isinstance(inner.body, Listing | Chain):
            return not calls.is_indicator(callee, inner.body)
        stem = mention.without_primes().stem
        is_worked = isinstance(inner.body, Terms | Quotient) and inner.kind != "["
        is_repeated = any(m.stem == stem for m in self._lexicon.mentions_in(inner.body))
        is_factor = stem in self._roles.factors or (is_worked and is_repeated)
        return not is_factor and stem not in self._roles.functions

    def _abstract(self, node: Node) -> Node:
        if node == self._variable:
            return VARIABLE
        if isinstance(node, Quotient) and forms.is_derivative(node):
            return self._derivative(node)
        if isinstance(node, Product):
            return self._product(node)
        if isinstance(node, Scripted) and forms.is_big_operator(node):
            return map_children(node, unstyled)
        if isinstance(node, Scripted) and forms.is_derivative_operator(node):
            return replace(node, sub=VARIABLE)
        if (mention := self._lexicon.mention(node)) is not None:
            return self._symbol(node, mention)
        if isinstance(node, Scripted):
            return replace(
                node, base=self._abstract(node.base), sup=node.sup and self._power(node.sup)
            )
        return map_children(node, self._abstract)

    def _power(self, power: Node) -> Node:
        return power if is_transpose(power) else self._abstract(power)

    def _derivative(self, node: Quotient) -> Node:
        (above, *body), (below, *variable) = map(forms.factors, (node.numerator, node.denominator))
        if forms.run(variable) != self._variable:
            return self._quantity(node)
        operators = getattr(node.numerator, "operators", ())[1:]
        top = [Bracket("(", self._abstract(forms.run(body, operators)))] if body else []
        return Quotient(forms.run([above, *top]), forms.run([below, VARIABLE]))

    def _product(self, node: Product) -> Node:
        parts, operators = list(node.factors), ["", *node.operators]
        done: list[tuple[str, Node]] = []
        while parts:
            operator, part = operators.pop(0), parts.pop(0)
            is_applied = bool(parts) and not operators[0] and forms.is_round(parts[0])
            mention = self._lexicon.mention(part)
            if is_applied and self._is_unread_call(part, parts[0]):
                del operators[0]
                part = self._call(part, parts.pop(0))
            elif not (is_applied and mention and self._is_function(mention)):
                part = self._abstract(part)
            done.append((operator, part))
        return forms.run([part for _, part in done], [operator for operator, _ in done[1:]])

    def _is_function(self, mention: Mention) -> bool:
        stem = mention.without_primes().stem
        return stem in self._roles.functions and stem not in self._roles.factors

    def _call(self, callee: Node, bracket: Node) -> Node:
        power = bracket.sup if isinstance(bracket, Scripted) and not bracket.sub else None
        whole = forms.run([callee, forms.base(bracket) if power else bracket])
        if is_transpose(power):
            raise NotationError("a vector is no plain symbol")
        shares = [*map(self._quantity, _joints(whole) or [whole])]
        value = Bracket("", Quotient(*shares)) if shares[1:] else shares[0]
        return forms.raised(value, power and self._abstract(power))

    def _symbol(self, node: Node, mention: Mention) -> Node:
        if calls.takes_bare_argument(node):
            return node
        main = self._lexicon.mention(self._variable) if self._variable else None
        is_varying = main is not None and (
            mention.stem in self._roles.varying or mention.stem == main.stem
        )
        power = mention.power and self._power(mention.power)
        bare = (
            forms.without_power(node, bool(mention.sups or mention.stem.above)) if power else node
        )
        if not is_varying and not self._has_state(bare):
            return node if power == mention.power else forms.raised(bare, power)
        if is_transpose(power):
            raise NotationError("a vector is no plain symbol")
        return forms.raised(
            VARIABLE if bare == self._variable else self._quantity(bare, is_varying), power
        )

    def _has_state(self, node: Node) -> bool:
        primes = node.primes if isinstance(node, Scripted) else 0
        return forms.letter(unstyled(forms.base(node))) + "'" * primes in self._states

    def _quantity(self, node: Node, is_varying: bool = True) -> Node:
        indices: list[Node] = []
        form = self._form(node, indices)
        name = self.quantities.setdefault(form, Name(f"quantity{len(self.quantities)}"))
        symbol = Scripted(name, Listing.of(*indices)) if indices else name
        if self._variable is None or not is_varying:
            return Bracket("", symbol)
        function = Name(f"{name.text}of")
        self.functions[function] = None
        return Bracket("", forms.run([function, Bracket("(", Listing((VARIABLE, symbol), (",",)))]))

    def _form(self, node: Node, indices: list[Node]) -> Node:
        """The node with a numbered slot for each index, and for each variable that is summed."""

        def slot(index: Node) -> Node:
            indices.append(index)
            return Name(f"#{len(indices) - 1}")

        def script(part: Node) -> Node:
            is_index = mention is not None and part in mention.indices
            return slot(part) if is_index or forms.letter(part) in self._bound else inside(part)

        def inside(part: Node) -> Node:
            return map_children(part, script) if children(part) else part

        mention = self._lexicon.mention(node)
        if mention is None:
            return map_children(node, lambda child: self._form(child, indices))
        base: Node = mention.typed
        primes = mention.stem.primes
        if self._has_state(node):
            base, primes = slot(unstyled(Scripted(base, primes=primes) if primes else base)), 0
        if not isinstance(node, Scripted) or not (node.sub or node.sup or primes):
            return unstyled(base)
        sub, sup = (part and script(part) for part in (node.sub, node.sup))
        return Scripted(unstyled(base), sub, sup, primes)
