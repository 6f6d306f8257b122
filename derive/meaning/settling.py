"""Terms as they are handed over: with the solved sizes put in, and plainly named indices."""

from collections.abc import Iterable
from itertools import count

from derive.algebra import affine
from derive.algebra.functions import FLOOR, MOD
from derive.algebra.terms import (
    ONE,
    Add,
    Array,
    Call,
    Entry,
    Guard,
    Index,
    Mul,
    Num,
    Pow,
    Term,
    Values,
    multiply,
)
from derive.algebra.traversal import unfold, with_parts
from derive.meaning.extents import Extents

_LETTERS = "ijklpqrsuvabc"


def _is_of_sizes(term: Term) -> bool:
    match term:
        case Index() | Num():
            return True
        case Entry(array):
            return array.is_size
        case Add() | Mul() | Pow():
            return all(map(_is_of_sizes, term.parts))
    return isinstance(term, Call) and term.function in (FLOOR, MOD)


def _tag(index: Index) -> tuple[int, int]:
    """Indices that others depend on first, then in the order in which they were made."""
    return len(index.free_indices), int(index.name.partition("#")[2] or 0)


class Settler:
    def __init__(self, extents: Extents, reserved: set[str], letters: dict[str, str]) -> None:
        self._extents = extents
        self._reserved = reserved  # letters that mean something else in the document
        self._letters = letters
        self._sized: dict[Term, Term] = {}

    def sized(self, term: Term) -> Term:
        if term not in self._sized:
            self._sized[term] = self._with_sizes(term)
        return self._sized[term]

    def _with_sizes(self, term: Term) -> Term:
        if isinstance(term, Entry) and self._extents.is_unknown(term.array):
            return self.sized(affine.collect(unfold(term)))
        parts = tuple(map(self.sized, term.parts))
        if isinstance(term, Index):
            return with_parts(term, tuple(map(affine.collect, parts)))
        new = with_parts(term, parts)
        if isinstance(new, Guard) and new.relation == "<=" and all(map(_is_of_sizes, parts)):
            gap = self._extents.extreme(new.right - new.left, highest=False)
            least = None if gap is None else affine.constant(self._extents.resolve(gap, named=True))
            return ONE if least is not None and least >= 0 else new
        if isinstance(new, Add) and _is_of_sizes(new) and self._has_unknown(term):
            return affine.collect(new)
        if isinstance(new, Mul) and parts.count(ONE) > term.parts.count(ONE):
            return multiply(parts)
        return new

    def _has_unknown(self, term: Term) -> bool:
        if isinstance(term, Entry):
            return self._extents.is_unknown(term.array)
        return not isinstance(term, Index) and any(map(self._has_unknown, term.parts))

    def _name(self, index: Index, names: dict[Index, Index], taken: Iterable[Index]) -> Index:
        used = {other.name for other in taken}
        wanted = index.letter or self._letters.get(index.name, "")
        wanted = "" if wanted in self._reserved and index.name.startswith("#") else wanted
        spare = (name for name in _LETTERS if name not in self._reserved)
        numbered = (f"i_{{{number}}}" for number in count(1))
        choices = (
            name for group in ([wanted] if wanted else [], spare, numbered) for name in group
        )
        domain = with_parts(index, tuple(self._named(part, names) for part in index.parts))
        assert isinstance(domain, Index)
        return Index(next(name for name in choices if name not in used), domain.domain)

    def _named(self, term: Term, names: dict[Index, Index]) -> Term:
        if isinstance(term, Index):
            return names[term]
        outside = term.parts[len(term.binds) + 1 :] if term.binds else term.parts
        parts = [self._named(part, names) for part in outside]
        if term.binds:
            inner = dict(names)
            for index in term.binds:
                # The author may shadow an index that the body does not use; we never do.
                is_authors = not index.name.startswith("#")
                taken = [inner[i] for i in inner if i in term.free_indices or not is_authors]
                inner[index] = self._name(index, inner, taken)
            body = self._named(term.parts[len(term.binds)], inner)
            parts = [*(inner[index] for index in term.binds), body, *parts]
        return with_parts(term, tuple(parts))

    def terms(self, terms: Iterable[Term], first: Iterable[Index] = ()) -> list[Term]:
        """Settle terms that share their free indices."""
        sized = [self.sized(term) for term in terms]
        leading = [index for index in map(self.sized, first) if isinstance(index, Index)]
        free = sorted(
            {index for term in sized for index in term.free_indices} - {*leading}, key=_tag
        )
        wanted = [Index(i.letter, i.domain) for i in leading + free]
        names: dict[Index, Index] = {}
        outer = [i for i in free if any(i in axis.free_indices for axis in leading)]
        for index in dict.fromkeys(outer + leading + free):
            others = wanted if index.name.startswith("#") else []
            names[index] = self._name(index, names, [*names.values(), *others])
        return [self._named(term, names) for term in sized]

    def array(self, array: Array) -> None:
        count_of_axes = len(array.axes)
        own = [] if array.body is None else [array.body]
        settled = self.terms([*array.axes, *own], array.axes)
        array.axes = tuple(index for index in settled[:count_of_axes] if isinstance(index, Index))
        array.body = settled[count_of_axes] if own else None
        if not isinstance(array.values, Values):
            values = self.sized(Index("", array.values))
            assert isinstance(values, Index)
            array.values = values.range
