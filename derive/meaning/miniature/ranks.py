"""How many lower indices the entries of each symbol have, by what the formulas show."""

from collections import defaultdict

from derive.meaning import forms
from derive.meaning.mentions import Mention, Stem
from derive.meaning.miniature.symbols import Names
from derive.meaning.usage import Usage, is_capital, is_matrix_notation
from derive.syntax.tree import Chain, Matrix, Name, Node, Scripted


def is_marked(node: Node) -> bool:
    """Whether a formula is plainly about vectors or matrices."""
    return any(
        is_matrix_notation(part)
        or isinstance(part, Matrix)
        or (isinstance(part, Name) and part.font == "bold")
        or (isinstance(part, Scripted) and part.base == Name("R", "bb"))
        for part in forms.descendants(node)
    )


class Ranks:
    def __init__(self, names: Names, nodes: list[Node]) -> None:
        self._most: dict[Stem, int] = defaultdict(int)
        self.numerals: dict[tuple[Stem, int], set[int]] = defaultdict(set)  # seen in each slot
        written = dict(pair for node in nodes for pair in names.within(node))
        for mention in written.values():
            self._most[mention.stem] = max(self._most[mention.stem], len(mention.subs))
            for slot, number in enumerate(map(forms.integer, mention.subs)):
                self.numerals[mention.stem, slot].update([] if number is None else [number])
        usage, shown = Usage(nodes, names.lexicon), dict(self._most)
        for node, mention in written.items():
            typed = names.lexicon.mention(node) or mention
            is_bold = mention.typed.font == "bold" and mention.typed.text.isalpha()
            is_marked = usage.is_tensor(typed) or (is_bold and len(mention.subs) < 2)
            if is_marked and shown[mention.stem] == len(mention.subs):
                is_matrix = usage.is_matrix(typed) or is_capital(typed)
                self._most[mention.stem] = len(mention.subs) + 1 + is_matrix
        self.lengths: dict[tuple[Stem, int], Node] = {}  # declared for each slot
        for subject, lengths in _declared(names, nodes):
            self._most[subject.stem] = len(subject.subs) + len(lengths)
            slots = enumerate(lengths, len(subject.subs)) if not subject.sups else ()
            self.lengths.update(((subject.stem, slot), length) for slot, length in slots)

    def of(self, stem: Stem) -> int:
        return self._most.get(stem, 0)


def _declared(names: Names, nodes: list[Node]) -> list[tuple[Mention, list[Node]]]:
    found = []
    for node in nodes:
        match node:
            case Chain((subjects, Scripted(Name("R"), None, shape)), (sign,)) if shape:
                lengths = [each for each in forms.dimensions(shape) if forms.integer(each) != 1]
                listed = map(names.read, forms.items(subjects) if sign.text == "in" else ())
                found += [(subject, lengths) for subject in listed if subject]
    return found
