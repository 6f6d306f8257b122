"""Which of the steps that are still open are written out for a small model, and under what."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from derive.checking.findings import Finding, Judgement, Verdict
from derive.meaning import forms
from derive.meaning.intent import CONDITION
from derive.meaning.rereading import aliases
from derive.meaning.rereading.equations import Equations
from derive.meaning.rereading.looks import stands_alone, was_unread
from derive.meaning.statements import DEFINITION, SETTINGS, Asserted, Given, Reading, Statement
from derive.syntax.tree import Chain, Node, Number

if TYPE_CHECKING:
    from derive.meaning.miniature.steps import Step

Judged = tuple[Finding, Statement]
_MOST_POSED, _MOST_ZEROED = 3, 4
_POSED_REACH, _ZEROED_REACH = 12, 30  # relations


def in_miniature(findings: list[Finding], first: Reading) -> list[Finding]:
    judged = [*zip(findings, first.statements, strict=True)]
    wanted = dict.fromkeys(_open_steps(judged))
    if not wanted:
        return findings
    from derive.checking.miniature_trials import confirmation, refutation  # imports NumPy

    decided: dict[int, Judgement | None] = {}
    suspects: dict[int, Step] = {}
    for n, step in _steps(judged, first, wanted):
        is_given = findings[n].verdict is Verdict.GIVEN
        if is_given and step.is_first_formula:
            del wanted[n]
        elif step.is_first_formula and was_unread(findings[n].place, first) and step.is_readable():
            decided[n] = Judgement(Verdict.GIVEN, DEFINITION.reason)
            del wanted[n]
        elif judgement := confirmation(step, findings[n].verdict):
            decided[n] = judgement
            del wanted[n]
        elif not step.defines and _may_be_refuted(*judged[n], first):
            suspects.setdefault(n, step)
    decided |= {n: refutation(step) for n, step in suspects.items() if n in wanted}
    return [
        replace(finding, **vars(judgement)) if (judgement := decided.get(n)) else finding
        for n, finding in enumerate(findings)
    ]


def _open_steps(judged: list[Judged]) -> Iterator[int]:
    """A second formula or a condition may turn out to be a result, and a premise to be a sum.

    A step that was refuted for all values may be meant for the numbers of an example.
    """
    counts = Counter(finding.place for finding, _ in judged)
    named: set[str] = set()
    for n, (finding, statement) in enumerate(judged):
        link, content = statement.link, statement.content
        if link is None or link.signs[0].text != "=" or counts[finding.place] > 1:
            continue
        left, right = link.sides
        name = forms.word(forms.split_call(left)[0])
        is_worked = content in SETTINGS and forms.is_number(right) and not name
        is_second = content == DEFINITION and name in named
        named.add(name)
        may_be_claim = isinstance(content, Asserted) or is_second or is_worked
        is_given = finding.verdict is Verdict.GIVEN and may_be_claim
        is_example = finding.verdict is Verdict.REFUTED and _has_decimals(right)
        if (is_given or is_example or finding.verdict is Verdict.UNCHECKED) and left != right:
            yield n


def _has_decimals(side: Node) -> bool:
    return any(isinstance(part, Number) and "." in part.digits for part in forms.descendants(side))


def _steps(
    judged: list[Judged], first: Reading, wanted: Mapping[int, None]
) -> Iterator[tuple[int, "Step"]]:
    """Those that are `wanted`, which may dwindle meanwhile, in each spelling that changes them."""
    from derive.meaning.miniature.context import Context
    from derive.meaning.miniature.steps import Step

    refuted = {finding.place for finding, _ in judged if finding.verdict is Verdict.REFUTED}
    nodes = [passage.node for passage in first.passages]
    standard, short = aliases.standard_names(nodes, first.words), aliases.short_gradients(nodes)
    tried: dict[int, tuple[Node, ...]] = {}
    for respell in (standard, lambda node: short(standard(node))):
        if not wanted or (respell is not standard and [*map(short, nodes)] == nodes):
            return
        context = Context(Equations(first, refuted, respell), first.conventions)
        for n in [*wanted]:
            statement, earlier = judged[n][1], judged[max(0, n - _ZEROED_REACH) : n]
            links = map(respell, filter(None, [statement.link, *_posed(earlier)]))
            link, *posed = (each for each in links if isinstance(each, Chain))
            step = Step(context, link, statement.position, posed)
            if tried.get(n) != step.formulas:
                tried[n] = step.formulas
                yield n, step


def _posed(earlier: list[Judged]) -> list[Chain]:
    """The derivatives that were set to 0, or else the last conditions."""
    zeroed: dict[Node, Chain] = {}
    conditions: list[Chain] = []
    openings: dict[int, Node] = {}
    for n, (finding, statement) in enumerate(earlier, -len(earlier)):
        link = statement.link
        if link is None or link.signs[0].text != "=":
            continue
        opening = openings.setdefault(statement.position, link.sides[0])
        is_slope = forms.is_derivative(opening)
        is_slope |= forms.is_derivative_operator(forms.factors(opening)[0])
        if is_slope and link.sides[1] == Number("0") and not finding.is_confirmed:
            zeroed[opening] = replace(link, sides=(opening, link.sides[1]))
        elif finding.reason == CONDITION.reason and n >= -_POSED_REACH:
            conditions.append(link)
    return [*zeroed.values()][-_MOST_ZEROED:] or conditions[-_MOST_POSED:]


def _may_be_refuted(finding: Finding, statement: Statement, first: Reading) -> bool:
    content = statement.content
    if isinstance(content, Asserted) and (content.standing or isinstance(content.fallback, Given)):
        return False
    is_open = finding.verdict is Verdict.UNCHECKED and not finding.may_hold
    return is_open and not first.layers and stands_alone(statement, first)
