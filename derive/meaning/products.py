"""The operands of a product, multiplied as their shapes allow."""

from dataclasses import replace
from functools import partial

from derive.algebra.functions import MOD
from derive.algebra.terms import MINUS_ONE, ONE, Pow, Term
from derive.errors import NotationError
from derive.meaning import calls, convolution, derivatives, forms, matrices, names, sums
from derive.meaning.context import Context
from derive.meaning.matrices import by_entry, times
from derive.meaning.operands import Operand, Reader, operands_of
from derive.meaning.tensors import Tensor, Want
from derive.syntax.tree import Product

_BY_ENTRY = ("odot", "circ", "oslash")


def _lower(context: Context, operand: Operand, want: Want) -> Tensor:
    node = operand.nodes
    if operand.kind == "plain" or not isinstance(node, Product):
        return context.lower(node, want)
    head, rest = node.factors[0], operand.rest
    if operand.kind == "sum":
        tensor = sums.big_operator(context, head, rest, want)
    elif operand.kind == "derivative":
        tensor = derivatives.applied(context, head, rest)
    else:
        tensor = calls.call(context, head, rest, want)
    return replace(tensor, source=node)


def _expected(context: Context, operands: list[Operand], n: int, known: dict[int, Tensor]) -> Want:
    """What the neighbours of a new symbol make it: `x` in `Wx`, `xW`, `w^T x` or `w \\cdot x`."""
    mention = context.scope.lexicon.mention(operands[n].nodes)
    if mention is None or (
        len(mention.stem.name.text) > 1 and not context.scope.usage.is_tensor(mention)
    ):
        return Want.ANY
    before, after = known.get(n - 1), known.get(n + 1)
    for other, operator in (
        (before, operands[n].operator),
        (after, operands[min(n + 1, len(operands) - 1)].operator),
    ):
        if other is not None and convolution.is_sign(context, operator):
            return Want.MATRIX if other.rank != 1 else Want.COLUMN
        if other is not None and other.rank and operator in _BY_ENTRY:
            return other.want
    follows_matrix = before is not None and before.rank == 2 and operands[n].operator != "/"
    if follows_matrix and context.scope.usage.is_plain_matrix(mention) and not mention.power:
        return Want.MATRIX
    if mention.stem.name.text[0].isupper() or operands[n].operator == "/":
        return Want.ANY
    is_dot = operands[n].operator == "cdot"
    if before is not None and before.rank and (before.rank == 2 or before.row or is_dot):
        return Want.COLUMN if not mention.subs or n == len(operands) - 1 else Want.ANY
    if after is not None and not mention.subs and before is None:
        if after.rank == 2 and context.scope.usage.is_tensor(mention):
            return Want.ANY if context.scope.usage.is_matrix(mention) else Want.ROW
        if (
            after.rank == 1
            and operands[n + 1].operator == "cdot"
            and mention.stem.name.text in "uvwx"
        ):
            return Want.COLUMN
    return Want.ANY


def product(context: Context, node: Product, want: Want) -> Tensor:
    asked = partial(calls.is_call, context), partial(derivatives.is_quantity, context)
    reader = Reader(context.scope.lexicon, *asked, context.choose, bool(context.defining))
    operands = operands_of(reader, node)
    if len(operands) == 1:
        return _lower(context, operands[0], want)
    known: dict[int, Tensor] = {}
    context.in_chain_rule |= sum(map(forms.is_derivative, node.factors)) > 1

    def turn(n: int) -> int:
        """Known shapes first, then new matrices, then new vectors and scalars."""
        nodes = operands[n].nodes
        return names.is_lone_and_open(context, nodes) * (2 - forms.word(nodes)[:1].isupper())

    for n in sorted(range(len(operands)), key=turn):
        expected = _expected(context, operands, n, known) if turn(n) else Want.ANY
        if turn(n) and any(
            convolution.is_sign(context, o.operator) for o in operands[max(n, 1) : n + 2]
        ):
            expected = (
                expected
                if expected is not Want.ANY
                else convolution.operand_want(context, operands[n].nodes)
            )
        known[n] = _lower(context, operands[n], expected)
    pairs = [(operand.operator, known[n]) for n, operand in enumerate(operands)]
    return _multiply(context, pairs)


def quotient(context: Context, top: Tensor, bottom: Tensor) -> Tensor:
    def divide(numerator: Term, denominator: Term) -> Term:
        reciprocal = Pow(denominator, MINUS_ONE)
        return reciprocal if numerator is ONE else times(numerator, reciprocal)

    if bottom.rank == 2 and not bottom.entrywise and top.rank != 2:
        context.doubts.append("division by a matrix was taken entry by entry")
    return replace(by_entry(context, divide, top, bottom), entrywise=bool(bottom.rank))


def _multiply(context: Context, pairs: list[tuple[str, Tensor]]) -> Tensor:
    """Kronecker and Hadamard products bind more loosely than the matrix product, if that fits."""
    operators = [operator for operator, _ in pairs]
    loose = [n for n, operator in enumerate(operators) if n and operator == "otimes"]
    loose = loose or [n for n, operator in enumerate(operators) if n and operator in _BY_ENTRY]
    if loose:
        cut = loose[-1]
        sides = pairs[:cut], pairs[cut:]
        is_mixed = any(sum(bool(tensor.rank) for _, tensor in side) > 1 for side in sides)
        if not (is_mixed and context.choose(2)):
            return _pair(
                context, _multiply(context, sides[0]), operators[cut], _multiply(context, sides[1])
            )
        joined = _pair(context, pairs[cut - 1][1], operators[cut], pairs[cut][1])
        return _multiply(
            context, [*pairs[: cut - 1], (operators[cut - 1], joined), *pairs[cut + 1 :]]
        )
    start = next((n for n, (_, tensor) in enumerate(pairs) if tensor.rank), 0)
    if 0 < start < len(pairs) - 1 and operators[start] != "/":  # a leading scalar stays outside
        outside, inside = _multiply(context, pairs[:start]), _multiply(context, pairs[start:])
        return _pair(context, outside, "", inside)
    result = pairs[0][1]
    position = 1
    while position < len(pairs):
        operator, right = pairs[position]
        position += 1
        follows = pairs[position][1] if position < len(pairs) else None
        if result.rank == 2 and right.want is Want.ROW and follows and follows.want is Want.COLUMN:
            right = matrices.contract(context, right, follows)
            position += 1
        result = _pair(context, result, operator, right)
    return result


def _pair(context: Context, left: Tensor, operator: str, right: Tensor) -> Tensor:
    if operator in ("/", "oslash"):
        return quotient(context, left, right)
    if operator == "mod":
        return by_entry(context, MOD, left, right)
    if not left.rank or not right.rank or operator in _BY_ENTRY:
        widest = right if right.rank > left.rank else left
        return replace(by_entry(context, times, left, right), source=widest.source)
    if operator == "otimes":
        return matrices.kronecker(context, left, right)
    if convolution.is_sign(context, operator) and left.rank == right.rank:
        if any(forms.is_transposed(side.source) for side in (left, right) if side.source):
            context.doubts.append("beside a transpose, the sign may be a plain product")
        return convolution.infix(context, left, right, operator)
    if operator == "star":
        raise NotationError("⋆ is read only between two vectors or two matrices")
    if operator == "ast" and left.rank == right.rank:
        convolution.require_plain_product(context, left, right)
    is_formal = left.partial is not None and right.partial is not None
    if is_formal and (whole := matrices.chained(context, left, right)) is not None:
        return whole
    if (whole := matrices.pulled_back(context, left, right)) is not None:
        return whole
    is_alike = left.rank == right.rank and (left.rank == 2 or left.row == right.row)
    is_by_entries = left.rank == 1 and (left.entrywise or right.entrywise)
    leans_entrywise = operator in convolution.ASTERISKS or is_by_entries
    may_be_either = left.rank == 1 or operator or left.entrywise or right.entrywise
    if is_alike and may_be_either and context.choose(2) != leans_entrywise:
        return by_entry(context, times, left, right)
    return matrices.matrix_product(context, left, right)
