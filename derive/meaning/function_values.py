"""`g(w x) = 1/(1 + e^{-w x})` says what `g` is, as nothing else is left on the right."""

from dataclasses import replace

from derive.meaning import forms
from derive.meaning.passages import Passage
from derive.syntax.tree import Chain, Name, Node

_LETTERS = frozenset({"f", "g", "h", "phi", "psi"})
_FORMAL = Name("u")


def with_functions_defined(passages: list[Passage]) -> list[Passage]:
    """Such a link becomes a definition of its own, unless the function has another."""
    chains = [passage.chain for passage in passages if passage.chain]
    calls = (forms.split_call(side) for chain in chains for side in chain.sides[:-1])
    defined = {callee for callee, inside in calls if inside and forms.word(inside)}
    defined |= {chain.sides[0] for chain in chains}
    found = []
    for passage in passages:
        chain = passage.chain
        links = range(1, len(chain.signs)) if chain else ()
        sides = (_general(*chain.sides[n : n + 2]) if chain else None for n in links)
        n, pair = next(((n, x) for n, x in zip(links, sides, strict=True) if x), (0, None))
        callee = forms.split_call(pair[0])[0] if pair else None
        if not (chain and pair and callee) or callee in defined or chain.signs[n].text != "=":
            found.append(passage)
            continue
        defined.add(callee)
        formula = Chain(pair, chain.signs[n : n + 1], chain.texts[n : n + 2])
        found.append(replace(passage, node=_part(chain, 0, n)))
        later = replace(passage, lead="where", words="", is_first=False)
        found.append(replace(later, node=formula))
        if chain.signs[n + 1 :]:
            found.append(replace(later, node=_part(chain, n + 1, len(chain.signs)), lead=""))
    return found


def _part(chain: Chain, start: int, end: int) -> Chain:
    sides = slice(start, end + 1)
    return Chain(chain.sides[sides], chain.signs[start:end], chain.texts[sides])


def _general(left: Node, right: Node) -> tuple[Node, Node] | None:
    callee, argument = forms.split_call(left)
    if argument is None or not isinstance(callee, Name) or callee.text not in _LETTERS:
        return None
    value = forms.replaced(right, argument, _FORMAL)
    names = {part for part in forms.descendants(value) if isinstance(part, Name)}
    others = {name for name in names - {_FORMAL, Name("e")} if name.font != "upright"}
    is_own = _FORMAL in names and _FORMAL not in forms.descendants(right)
    return (forms.call(callee, _FORMAL), value) if is_own and not others else None
