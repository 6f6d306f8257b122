"""Functions as loose notes call them: with arguments that come and go."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise

from derive.meaning import forms
from derive.meaning.mentions import unstyled
from derive.meaning.passages import Passage
from derive.meaning.rereading.lexicons import lexicon_of
from derive.syntax.tree import Bracket, Node


def _with_calls(
    passages: list[Passage], respell: Callable[[Node, Bracket], list[Node] | None]
) -> list[Passage]:
    def joined(callee: Node, bracket: Node) -> list[Node] | None:
        is_call = isinstance(bracket, Bracket) and forms.is_round(bracket) and forms.word(callee)
        return respell(callee, bracket) if is_call and isinstance(bracket, Bracket) else None

    def own(node: Node) -> Node:
        return forms.with_pairs(node, joined)

    return [replace(passage, node=forms.everywhere(passage.node, own)) for passage in passages]


def _defined(passages: list[Passage]) -> set[str]:
    sides = (passage.chain.sides[0] for passage in passages if passage.chain)
    return {forms.word(forms.split_call(side)[0]) for side in sides}


def without_reminders(passages: list[Passage]) -> list[Passage]:
    """Beside `J(W, b; x, y) = ...`, `J(W, b)` and `J` are the same quantity."""
    lexicon = lexicon_of(passages)
    nodes = [node for passage in passages for node in forms.descendants(passage.node)]
    lists: dict[str, set[tuple[Node, ...]]] = defaultdict(set)
    for callee, bracket in (pair for node in nodes for pair in pairwise(forms.factors(node))):
        if isinstance(bracket, Bracket) and forms.is_round(bracket):
            lists[forms.word(callee)].add(tuple(map(unstyled, forms.items(bracket.body))))
    primed = {forms.word(node) for node in nodes if getattr(node, "primes", 0)}

    def is_name(node: Node) -> bool:
        mention = lexicon.mention(node)
        return forms.is_dots(node) or (mention is not None and mention.power is None)

    names = {
        name
        for name in _defined(passages) & lists.keys() - primed
        if all(is_name(argument) for listed in lists[name] for argument in listed)
        if all(one == other[: len(one)] for one, other in pairwise(sorted(lists[name], key=len)))
        if max(map(len, lists[name])) > 1
    }
    return _with_calls(passages, lambda name, _: [name] if forms.word(name) in names else None)
