"""A step with only the formulas that it needs: for each of its symbols, the one in force.

A long document reuses its letters, and one loose line can spoil the shapes of all the others. A
reader looks up the symbols of the step at hand, and ignores the rest.
"""

from dataclasses import dataclass, replace

from derive.meaning import calls, forms
from derive.meaning.passages import Passage
from derive.meaning.rereading.equations import Equation, letter_of
from derive.meaning.rereading.needs import MOST_FORMULAS, Needs, quantity
from derive.meaning.rereading.surroundings import Surroundings
from derive.syntax.tree import Name


@dataclass(frozen=True)
class Excerpt:
    passages: list[Passage]  # the step comes last, but for its premises
    assumed: list[int]  # the lines of those formulas that are unchecked claims
    is_complete: bool  # it has each formula that the step needs


def excerpt(needs: Needs, around: Surroundings, is_lean: bool) -> Excerpt | None:
    """A lean one has nothing from other sections that the step's derivatives can do without."""
    formulas, position = needs.formulas, needs.position
    own = replace(formulas.passages[position], node=needs.link, lead="")
    needed = needs.of(needs.link)
    if len(needed) > MOST_FORMULAS or _has_open_quantity(needs, around):
        return None
    groups: list[list[Passage]] = []
    assumed: set[int] = set()
    for formula in needed:
        value, varies = needs.value(formula), needs.varies(*formula.values)
        if value is None and varies:
            return None
        if value is not None and (varies or not is_lean or _is_essential(formula, needs)):
            is_claim = not formula.is_firm or needs.unread[formula.place]
            assumed.update([formula.place.line] if is_claim else ())
            groups.append([formula.with_value(value), *around.settings(formula.position, 1, 0)])
    body = _in_order(groups, needs)
    mentions = (m for each in (own, *body) for m in formulas.lexicon.mentions_in(each.node))
    declared = around.declarations({*map(letter_of, mentions)}, position)
    declared = [each for each in declared if not is_lean or each.span.section == needs.section]
    is_complete = not (is_lean or needs.unread)
    before, after = (around.settings(position, step, 1) for step in (-1, 1))
    return Excerpt([*declared, *body, *before, own, *after], sorted(assumed), is_complete)


def _has_open_quantity(needs: Needs, around: Surroundings) -> bool:
    """Whether it differentiates something without a formula, which a derivative shows to vary."""
    lexicon = needs.formulas.lexicon
    reached = {x for of, _ in forms.derivatives_in(needs.link) for x in needs.below(of)}
    for of, by in around.derivatives(needs.position) if reached else ():
        name = forms.split_call(of)[0]
        top, bottom = lexicon.mention(name), lexicon.mention(by)
        is_standard = calls.takes_bare_argument(name) or (name != of and name == Name("sigma"))
        is_open = top and not (is_standard or top.power or needs.in_force(top))
        if is_open and top and bottom and quantity(top) in reached - {quantity(bottom)}:
            return True
    return False


def _is_essential(formula: Equation, needs: Needs) -> bool:
    is_function = forms.split_call(formula.left)[1] is not None
    return is_function or (not needs.variables and formula.passage.span.section == needs.section)


def _in_order(groups: list[list[Passage]], needs: Needs) -> list[Passage]:
    """Each formula, with its ranges, after those that it needs."""
    sides = [group[0].chain.sides for group in groups if group[0].chain]
    defined = [needs.quantities(left)[0][0] for left, _ in sides]
    done: list[Passage] = []
    begun: set[int] = set()

    def visit(n: int) -> None:
        begun.add(n)
        used = {stem for stem, _ in needs.quantities(sides[n][1])}
        for later in range(n + 1, len(groups)):
            if later not in begun and defined[later] in used:
                visit(later)
        done.extend(groups[n])

    for n in range(len(groups)):
        if n not in begun:
            visit(n)
    return done
