"""Conditions, of which those on indices are settled at once."""

from functools import partial

from derive.algebra import affine
from derive.algebra.terms import ONE, ZERO, Guard, Relation, Term, as_term
from derive.errors import NotationError
from derive.meaning import forms
from derive.meaning.conditions import RELATIONS
from derive.meaning.miniature import blocks
from derive.meaning.miniature.blocks import Block
from derive.meaning.miniature.frames import Frame
from derive.meaning.spelling import typed
from derive.syntax.tree import Chain, Listing, Node


def condition(frame: Frame, node: Node) -> Block:
    """1 where it holds, and else 0."""
    match forms.unbracketed(node):
        case Listing(listed, separators) if "or" not in separators:
            return blocks.by_entry(blocks.times, *(condition(frame, item) for item in listed))
        case Chain(sides, signs) if all(sign.text in RELATIONS for sign in signs):
            values = [_side(frame, side) for side in sides]
            links = (
                blocks.by_entry(partial(_guard, RELATIONS[sign.text]), *values[n : n + 2])
                for n, sign in enumerate(signs)
            )
            return blocks.by_entry(blocks.times, *links)
    raise NotationError(f"{typed(node)} is not a condition that can be read")


def _side(frame: Frame, node: Node) -> Block:
    lexicon, letter = frame.model.names.lexicon, (forms.shifted(node) or ("", 0))[0]
    is_index = letter in frame.indices or lexicon.is_index_letter(node) or frame.size(node)
    return blocks.number(as_term(frame.integer(node))) if is_index else frame.lower(node)


def _guard(relation: Relation, left: Term, right: Term) -> Term:
    gap = affine.constant(left - right)
    if gap is None and relation in ("=", "!="):
        raise NotationError("labels are not written out")  # random numbers would never be equal
    if gap is None:
        return Guard(relation, left, right)
    order = "=" if gap == 0 else "<" if gap < 0 else ">"
    return ONE if (gap != 0 if relation == "!=" else order in relation) else ZERO
