"""The liberties that authors take once a problem is stated, spelled out again."""

from collections.abc import Iterable
from dataclasses import replace

from derive.meaning import binders, forms, headings, prose, sums, support_sets
from derive.meaning.focus import Focus
from derive.meaning.headings import Heading
from derive.meaning.heads import head_of
from derive.meaning.letters import stems_in, stems_of
from derive.meaning.mentions import Stem
from derive.meaning.posed import inputs_of
from derive.meaning.session import Session
from derive.meaning.variables import NORMALS, WEIGHTS
from derive.syntax import children, map_children
from derive.syntax.tree import (
    Bracket,
    Chain,
    Name,
    Node,
    Number,
    Piecewise,
    Product,
    Scripted,
    Sign,
    Terms,
)

_ANNOUNCES = prose.phrases(r"(lagrang[ie]an|lagrange function|拉格朗日函数)[^.,。，]{0,30}$")
_NEARBY = 12  # clauses


def spelled_out(session: Session, focus: Focus, chain: Chain) -> Chain:
    sides = (in_one_place(session, focus, side) for side in _without_sign(session, chain))
    return replace(chain, sides=tuple(_spelled_out(session, focus, side) for side in sides))


def _without_sign(session: Session, chain: Chain) -> Iterable[Node]:
    """After `f(x) = w^T x + b`, the decision rule `f(x) = sign(u)` says that u is that score."""
    head = head_of(chain.sides[0], session.lexicon)
    score = session.scope.find(head.mention) if head and head.formals else None
    if score is None or not score.is_defined or not session.speaks_of_unknowns(chain.sides[0]):
        return chain.sides
    if forms.SIGN_WORDS & {*map(forms.word, forms.descendants(session.passages[score.order].node))}:
        return chain.sides
    calls = map(forms.split_call, chain.sides)
    return (
        inside if inside and forms.word(callee) in forms.SIGN_WORDS else side
        for side, (callee, inside) in zip(chain.sides, calls, strict=True)
    )


def in_one_place(session: Session, focus: Focus, formula: Node) -> Node:
    """Beside `α_i`, the `x^{(i)}` of the problem may be typed `x_i`, and the other way round."""
    scope, lexicon = session.scope, session.lexicon
    arrays = [*inputs_of(session, *focus.posed.terms), *focus.multipliers]
    families = {m.stem: m for a in arrays if a in scope.owners for m in [scope.owners[a].mention]}
    multipliers = stems_of(session, focus.multipliers)
    counted = {m.indices for m in lexicon.mentions_in(formula) if m.stem in multipliers}

    def moved(node: Node) -> Node:
        typed = lexicon.mention(node)
        own = families.get(typed.stem) if typed and typed.indices in counted else None
        if typed is None or own is None or {typed.pattern, own.pattern} != {(1, 0), (0, 1)}:
            return node if forms.is_big_operator(node) else map_children(node, moved)
        if typed.stem != Stem(typed.stem.name):
            return node
        if own.subs:
            return Scripted(typed.typed, typed.sups[0], typed.power)
        above = [Bracket("(", typed.subs[0]), *filter(None, [typed.power])]
        return Scripted(typed.typed, sup=forms.run(above))

    return moved(formula) if counted else formula


def _spelled_out(session: Session, focus: Focus, node: Node) -> Node:
    if isinstance(node, Name):
        return _in_its_font(session, focus, node)
    if isinstance(node, Scripted) and (entry := _as_entry(session, focus, node)):
        return entry
    if isinstance(node, Scripted) and _is_squared_length(session, focus, node):
        return replace(node, base=Bracket("||", next(iter(children(node.base)))))
    node = _as_printed(session, node)
    node = map_children(node, lambda child: _spelled_out(session, focus, child))
    if isinstance(node, Product):
        return _without_arguments(session, focus, support_sets.summed_over(session, focus, node))
    return node


def _as_printed(session: Session, node: Node) -> Node:
    """Braces do not show, so the sum in `\\sum_i {a_i + b}` ends at the plus."""
    whole = node if isinstance(node, Terms) else Terms((node,), ("+",))
    for n, item in enumerate(whole.items):
        match forms.factors(item):
            case (*before, Bracket("", Terms((first, *rest), ("+", *signs)))) if before and rest:
                is_closed = not any(sums.free_letters(session.lexicon, term) for term in rest)
                if is_closed and forms.word(before[-1]) == "sum" and isinstance(item, Product):
                    joints = (*item.operators, *getattr(first, "operators", ()))
                    opened = forms.run([*before, *forms.factors(first)], joints)
                    items = (*whole.items[:n], opened, *rest, *whole.items[n + 1 :])
                    return Terms(items, (*whole.signs[: n + 1], *signs, *whole.signs[n + 1 :]))
    return node


def _is_squared_length(session: Session, focus: Focus, node: Scripted) -> bool:
    """`|w|^2`, for a vector among the variables."""
    match node:
        case Scripted(Bracket("|", Name() as inside), None, Number("2")):
            vectors = (array for array in focus.posed.variables if len(array.axes) == 1)
            return stems_in(session, inside) <= stems_of(session, vectors)
    return False


def _in_its_font(session: Session, focus: Focus, name: Name) -> Name:
    """A curly L is the Lagrangian L, unless it has a formula of its own."""
    own, mention = focus.lagrangian, session.lexicon.mention(name)
    if not isinstance(own, Name) or mention is None or replace(name, font=own.font) != own:
        return name
    symbol = session.scope.find(mention)
    is_later = symbol is not None and symbol.is_defined and symbol.order > focus.posed.position
    return name if is_later else own


def _as_entry(session: Session, focus: Focus, node: Scripted) -> Node | None:
    """`x_k` is one of the points `x_i`, though no sum runs over `k`."""
    scope, mention = session.scope, session.lexicon.mention(node)
    if mention is None or mention.stem.below != (node.sub,) or not forms.letter(node.sub):
        return None
    symbol = scope.find(mention)
    if (symbol and symbol.is_defined) or forms.letter(node.sub) in session.lexicon.sizes:
        return None
    arrays = [*inputs_of(session, *focus.posed.terms), *focus.multipliers]
    families = (scope.owners[array].mention for array in arrays if array in scope.owners)
    whole = replace(mention.stem, below=())
    is_member = any(m.stem == scope.optimal.get(whole, whole) and m.subs for m in families)
    if not is_member or mention.stem in stems_of(session, arrays):
        return None
    assert node.sub is not None
    return replace(node, sub=Bracket("", node.sub))  # braces never hold a label


def _without_arguments(session: Session, focus: Focus, node: Product) -> Node:
    """`L(w, b, α_i)` and `L(α)` only list what L still depends on."""
    lexicon = session.lexicon
    unknowns = stems_of(session, [*focus.posed.variables, *focus.multipliers])
    for n, (callee, bracket) in enumerate(zip(node.factors, node.factors[1:], strict=False)):
        name = lexicon.mention(callee)
        if name is None or name.stem not in focus.values or not isinstance(bracket, Bracket):
            continue
        listed = [*map(lexicon.mention, forms.items(bracket.body))]
        symbol = session.scope.find(name)
        is_as_defined = symbol is not None and symbol.formals == forms.items(bracket.body)
        if not is_as_defined and all(m and not m.power and m.stem in unknowns for m in listed):
            factors = (*node.factors[: n + 1], *node.factors[n + 2 :])
            return forms.run(factors, (*node.operators[:n], *node.operators[n + 1 :]))
    return node


def name_lagrangian(session: Session, problem: int) -> None:
    """A formula after "the Lagrangian is" has an `L =` left out."""
    for position, passage in enumerate(session.passages[problem : problem + _NEARBY], problem):
        node, before = passage.node, session.passages[position - 1]
        words = before.words * is_lagrangian_name(session, before.node) + passage.words
        if passage.chain and is_lagrangian_name(session, passage.chain.sides[0]):
            return
        is_formula = isinstance(node, Terms) and binders.optimised_over(node) is None
        if is_formula and _ANNOUNCES.search(words) and session.speaks_of_unknowns(node):
            chain = Chain((Name("L"), node), (Sign("=", passage.place),), ("L", ""))
            session.passages[position] = replace(passage, node=chain, is_implied=True)
            return


def is_lagrangian_name(session: Session, node: Node) -> bool:
    """`L(w, b, α)`, or an `L_P` without arguments."""
    callee, arguments = forms.split_call(node)
    mention = session.lexicon.mention(callee)
    if mention is None or mention.stem.name.text not in prose.LAGRANGIAN_LETTERS:
        return False
    return arguments is None or len(forms.items(arguments)) > 1


def has_multipliers(session: Session, heading: Heading) -> bool:
    """`min_w L = f − Σ α_i g_i` gives a Lagrangian, and poses no problem in w alone."""
    if heading.name is None or not is_lagrangian_name(session, heading.name):
        return False
    listed = stems_in(session, *heading.below)
    mentions = session.lexicon.mentions_in(heading.objective)
    is_weighted = any(m.stem.name.text in NORMALS and not m.indices for m in mentions)
    return is_weighted and any(
        m.stem.name.text in prose.MULTIPLIER_LETTERS and m.indices and m.stem not in listed
        for m in mentions
    )


def without_minimum(session: Session, focus: Focus, chain: Chain) -> Chain:
    """`min_w L` is L where it is stationary, and such a chain is judged only there."""
    variables = stems_of(session, focus.posed.variables)
    marks = stems_of(session, focus.multipliers) | focus.values.keys()

    def inner(side: Node) -> Node:
        heading = headings.leading(side, session.lexicon)
        if heading is None or heading.is_argument or not heading.below:
            return side
        if (focus.posed.heading.sense, heading.sense) == ("min", "max"):
            return side  # the stationary point is no maximum
        is_over_variables = all(stems_in(session, item) & variables for item in heading.below)
        listed = {stem for item in heading.below for stem in stems_in(session, item)}
        if any(stem.name.text in WEIGHTS for stem in variables - listed):
            return side  # the minimum over b alone still depends on w
        used = {session.scope.optimal.get(stem, stem) for stem in stems_in(session, side)}
        return heading.objective if is_over_variables and used & marks else side

    return replace(chain, sides=tuple(map(inner, chain.sides)))


def with_formula(session: Session, focus: Focus, heading: Heading) -> Heading:
    """`max g(α)` has for its objective the last formula for g, or for L if g has none."""
    objective = _spelled_out(session, focus, in_one_place(session, focus, heading.objective))
    callee, arguments = forms.split_call(objective)
    mention = session.lexicon.mention(callee)
    formula = focus.values.get(mention.stem) if mention else None
    if mention and arguments and not session.scope.find(mention) and focus.lagrangian:
        is_of_multipliers = stems_in(session, arguments) <= stems_of(session, focus.multipliers)
        (own,) = stems_in(session, focus.lagrangian)
        formula = focus.values.get(own) if is_of_multipliers else None
    variables = stems_of(session, focus.posed.variables)
    if formula is None or isinstance(formula, Piecewise) or stems_in(session, formula) & variables:
        return replace(heading, objective=objective)
    is_over_variables = stems_in(session, *heading.below) & variables
    return replace(heading, objective=objective if is_over_variables else formula)


def is_restated(session: Session, focus: Focus, heading: Heading) -> bool:
    """`min max L` and `inf_w L` speak of the problem at hand, and pose no other."""
    if not focus.is_constrained:
        return False
    used, below = stems_in(session, heading.objective), stems_in(session, *heading.below)
    variables = stems_of(session, focus.posed.variables)
    multipliers = stems_of(session, focus.multipliers)
    inner = headings.leading(forms.unbracketed(heading.objective), session.lexicon)
    is_named = heading.name is not None and forms.split_call(heading.name)[1] is not None
    is_inner = bool(used & multipliers) and (is_named or bool(below & multipliers))
    is_mixed = is_inner and bool(below & variables)
    is_over_multipliers = bool(below and below <= multipliers and used & variables)
    is_unwritten = is_lagrangian_name(session, heading.objective) and not any(
        symbol.is_defined
        for stem in stems_in(session, forms.split_call(heading.objective)[0])
        for symbol in session.scope.recent(stem)
    )
    name = stems_in(session, forms.split_call(heading.name)[0]) if heading.name else set()
    is_evaluated = (
        heading.is_name_defined and name <= focus.values.keys() and not used & multipliers
    )
    is_value = is_evaluated or not used.isdisjoint(focus.values)
    return is_mixed or is_over_multipliers or is_unwritten or inner is not None or is_value
