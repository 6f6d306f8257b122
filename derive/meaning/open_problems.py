"""A problem in general form, `min f(x)` subject to `g_i(x) ≤ 0` and `h_j(x) = 0`.

Its functions are taken at random from those for which the KKT conditions hold. Each is curved and
lopsided in its own way, so that no step holds by a symmetry of theirs.
"""

from dataclasses import replace

from derive.algebra.functions import EXP
from derive.algebra.terms import Array, Term, sum_over
from derive.errors import NotationError, undefined_function
from derive.meaning import coordinates, forms, spelling
from derive.meaning.focus import Focus
from derive.meaning.headings import Heading
from derive.meaning.letters import stems_in
from derive.meaning.mentions import Mention
from derive.meaning.scope import Scope
from derive.meaning.session import Session
from derive.meaning.variables import WEIGHTS
from derive.syntax.tree import Name, Node, Number, Scripted

_NEARBY = 8  # clauses, within which a formula may follow its use


def with_objective_apart(session: Session, position: int, heading: Heading) -> Heading:
    """The objective `f_0(x)` is none of the constraints `f_i(x)`."""
    callee, argument = forms.split_call(heading.objective)
    if not (argument and isinstance(callee, Scripted) and callee.sub == Number("0")):
        return heading
    name = _undefined(session, position, callee)
    if name is None or not name.indices:
        return heading
    labelled = replace(callee, sub=Name("0", "upright"))
    session.passages[position:] = (
        replace(each, node=forms.replaced(each.node, callee, labelled))
        for each in session.passages[position:]
    )
    return replace(heading, objective=forms.replaced(heading.objective, callee, labelled))


def supply_functions(
    session: Session, position: int, heading: Heading, clauses: list[int]
) -> NotationError | None:
    """Give formulas to a problem with only undefined functions, and say why it has no dual."""
    chains = (session.passages[n].chain for n in clauses)
    rows = [chain for chain in chains if chain and not session.ranges(chain)]
    if not rows or any(len(row.signs) > 1 or forms.integer(row.sides[1]) != 0 for row in rows):
        return None
    calls = [forms.split_call(node) for node in (heading.objective, *(r.sides[0] for r in rows))]
    argument, scope = calls[0][1], session.scope
    point = session.lexicon.mention(argument) if argument else None
    names = [*filter(None, (_undefined(session, position, f) for f, x in calls if x == argument))]
    listed = {*map(forms.word, map(coordinates.subject_of, heading.below))}
    if not (argument and point and len(names) == len(calls) and listed <= {point.typed.text}):
        return None
    old = scope.find(point)
    is_vector = old is not None and len(old.array.axes) == 1 and not (old.is_defined or old.fault)
    vector = old.array if old and is_vector else scope.introduce(point, 1).array
    senses = [heading.sense, *(row.signs[0].text for row in rows)]
    known = len(scope.helpers)
    centre = scope.helper(f"c_{vector.name}", vector.axes, None, "c_{#0}")
    for name, sense in zip(names, senses, strict=True):
        symbol = scope.introduce(name, 0)
        symbol.array.body = _formula(scope, symbol.array, vector, centre, sense)
        symbol.formals, symbol.is_open, symbol.order = (argument,), True, position
        scope.stand_ins.append(symbol.array)
    scope.stand_ins += scope.helpers[known:]
    return undefined_function(names[0].typed.text, session.passages[position].place)


def _undefined(session: Session, position: int, callee: Node) -> Mention | None:
    name = session.lexicon.mention(callee)
    if name is None or any(0 < n - position < _NEARBY for n in session.heads.get(name.stem, ())):
        return None
    latest = session.scope.recent(name.stem)[:1]
    return None if any(each.formals and not each.is_open for each in latest) else name


def is_left_by(session: Session, formula: Node) -> bool:
    """A formula with weights and an intercept is about a model, and no longer in general form."""
    letters = {stem.name.text for stem in stems_in(session, formula)}
    return "b" in letters and not letters.isdisjoint(WEIGHTS)


def forget(session: Session, focus: Focus, kept: list[Array]) -> None:
    """Its letters are free again, but for those of other problems."""
    scope = session.scope
    own = {*scope.behind(*focus.posed.terms), *focus.multipliers} - {*kept}
    for stem, symbols in scope.symbols.items():
        is_value = stem in focus.values
        symbols[:] = [each for each in symbols if each.array not in own and not is_value]


def _formula(scope: Scope, function: Array, vector: Array, centre: Array, sense: str) -> Term:
    """A bowl that is 0 at the centre. An inequality's is lowered, to have the centre inside."""

    def coefficient(letter: str, *more: Array) -> Term:
        axes = (*function.axes, *(axis for array in more for axis in array.axes))
        slots = "".join(f"#{n}" for n in range(len(axes)))
        owner = spelling.name_latex(scope.owners[function].mention.typed)
        latex = f"{letter}^{{{owner}}}" + f"_{{{slots}}}" * bool(slots)
        return scope.helper(f"{letter}_{function.name}", axes, None, latex).entry

    x = vector.entry - centre.entry
    bowl = sum_over(vector.axes, coefficient("a", vector) * x + (EXP(x) + EXP(-x / 2) - 2) / 4)
    bowl += sum_over(vector.axes, coefficient("q", vector) * x) ** 2 / 8
    if sense in ("min", "max"):
        bowl += coefficient("r")
    elif sense != "=":
        bowl -= coefficient("r") ** 2 / 4
    return -bowl if sense in ("max", ">=", ">") else bowl
