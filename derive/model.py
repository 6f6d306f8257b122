"""A model: named quantities and their definitions, ready to be derived."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from derive import calculus, documents, meaning
from derive.algebra.problems import Problem
from derive.algebra.terms import Array, Term, Values
from derive.algebra.traversal import arrays_behind
from derive.derivation import Derivation
from derive.errors import DeriveError, undefined_function
from derive.languages import ENGLISH
from derive.lookup import find, make_inputs_distinct, python_spelling, split_names
from derive.meaning.statements import Asserted, ConstraintError, Conventions, Statement
from derive.reported import Reported
from derive.reporting.titles import title_of

if TYPE_CHECKING:
    from derive.boltzmann import BeliefNetwork, BoltzmannDerivation
    from derive.dual import DualDerivation, KKTDerivation
    from derive.reporting import Report


class Model(Reported):
    """Make one with `parse`, `read`, `load` or `from_sympy`."""

    def __init__(
        self,
        arrays: Sequence[Array],
        facts: Sequence[Term] = (),
        faults: Mapping[Array, DeriveError] | None = None,
        conventions: Conventions | None = None,
        problems: Sequence[Problem | DeriveError] = (),
        layers: Sequence[Array] = (),
        second_formulas: Sequence[tuple[Array, Statement]] = (),
        unread: Sequence[DeriveError] = (),
    ) -> None:
        self.layers = tuple(layers)  # the random units of its energies
        self._problems = tuple(problems)
        self.arrays = tuple(arrays)
        self.facts = tuple(facts)
        self.conventions = conventions or Conventions()
        self.title = self.introduction = ""  # for reports
        self._faults = dict(faults or {})
        self._second_formulas = list(second_formulas)
        self._unread = tuple(unread)
        make_inputs_distinct(self.arrays)

    def __getitem__(self, name: str) -> Array:
        return find(name, self.arrays, "the model")

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    @property
    def names(self) -> list[str]:
        """The Python name of every quantity, in order of appearance."""
        return list(dict.fromkeys(a.name for a in self.arrays if not a.is_size))

    @property
    def problems(self) -> tuple[Problem, ...]:
        """The optimisation problems, in order. If none of those posed can be read, it says why."""
        read = tuple(each for each in self._problems if isinstance(each, Problem))
        faults = [each for each in self._problems if isinstance(each, DeriveError)]
        if faults and not read:
            raise faults[0]
        return read

    @property
    def posed(self) -> tuple[Problem | ConstraintError, ...]:
        """Like `problems`, but one whose constraints are in doubt keeps its place, as an error."""
        posed = tuple(x for x in self._problems if isinstance(x, Problem | ConstraintError))
        return posed or self.problems

    def report(self, brief: bool = False, *, language: str = ENGLISH) -> Report:
        """The definitions and problems as they were read, what was not, and each symbol's shape."""
        from derive.reporting.overview import model_report

        problems = [each for each in self._problems if isinstance(each, Problem)]
        unposed = (each for each in self._problems if isinstance(each, DeriveError))
        faults = (fault for array, fault in self._faults.items() if array in self.arrays)
        refusals = [*faults, *unposed, *self._unread]
        return model_report(
            self.arrays,
            self.facts,
            problems,
            refusals,
            title=self.title,
            brief=brief,
            language=language,
        )

    def grad(self, of: str, wrt: str | Iterable[str] | None = None) -> Derivation:
        """Derive ∂of/∂w for each w in `wrt`; by default, for every real input of `of`.

        If `of` has indices, the result is a Jacobian: its axes come first.
        """
        target = self._defined(of)
        behind = [array for array in arrays_behind(target.entry) if array is not target]
        if wrt is None:
            inputs = (array for array in behind if array.body is None)
            variables = [a for a in inputs if a.values is Values.REAL or a.is_symmetric]
        else:
            variables = [self._variable(name, target, behind) for name in split_names(wrt)]
        if not variables:
            raise DeriveError(f"there is nothing to differentiate {target.name} by")
        taken = {array.name for array in self.arrays}
        gradients = calculus.gradients(
            target, list(dict.fromkeys(variables)), taken=taken, updates=wrt is not None
        )
        return Derivation(self, gradients)

    def dual(
        self,
        problem: int | None = None,
        *,
        kernel: str | None = None,
        multipliers: str | Iterable[str] = (),
        linearize: bool = False,
    ) -> DualDerivation:
        """Derive the Lagrange dual of the first problem, or of the one with this number, from 1.

        `multipliers` are letters for the constraints' multipliers, in their order. For `kernel`,
        see `DualDerivation.kernelize`. With `linearize`, each concave kink gives way to its
        tangent, which is one round of the concave-convex procedure.
        """
        from derive.dual import dual_of

        return dual_of(self, problem, multipliers, kernel, linearize)

    def kkt(
        self, problem: int | None = None, *, multipliers: str | Iterable[str] = ()
    ) -> KKTDerivation:
        """Derive the Lagrangian and the KKT conditions, for which no convexity is needed."""
        from derive.dual import kkt_of

        return kkt_of(self, problem, multipliers)

    def boltzmann(
        self, energy: str = "E", visible: str | None = None, wrt: str | Iterable[str] | None = None
    ) -> BoltzmannDerivation:
        """Derive the machine with this energy. Its other arguments are the hidden layers.

        `wrt` are the parameters to learn; by default, all its other real inputs.
        """
        from derive.boltzmann import boltzmann_of

        return boltzmann_of(self, self._energy(energy), visible, wrt)

    def belief_network(
        self, energies: str | Iterable[str], visible: str | None = None
    ) -> BeliefNetwork:
        """Derive the deep belief network that stacks these energies, from the data upwards."""
        from derive.boltzmann import network_of

        return network_of(self, [self._energy(name) for name in split_names(energies)], visible)

    def _energy(self, name: str) -> Array:
        """The definition itself, and not one of its copies at other arguments."""
        alike = [a for a in self.arrays if a.name == self._defined(name).name and not a.axes]
        return max(
            reversed(alike),
            key=lambda a: len({*arrays_behind(a.entry)} & {*self.layers}),
            default=self[name],
        )

    def hessian(self, of: str, wrt: str) -> Derivation:
        """The second derivatives of `of` by `wrt`, with the axes of `wrt` twice."""
        return self.grad(of, [wrt]).grad(wrt, [wrt])

    def compile(
        self, *names: str, backend: str = "numba", functions: Mapping[str, Any] | None = None
    ) -> Any:
        """A function that computes these quantities, such as a network's predictions."""
        from derive.compile import compile_arrays
        from derive.probability import has_configurations

        if not names:
            raise DeriveError("name what to compile", hint='as in model.compile("y_hat")')
        arrays = [self._defined(name) for name in names]
        if has_configurations(*arrays):
            from derive.compile.enumeration import ExactArrays

            return ExactArrays(arrays, backend, functions, python_spelling)
        return compile_arrays(arrays, backend, functions, python_spelling)

    def _defined(self, name: str) -> Array:
        """The last definition with this name, provided that all it needs could be read."""
        array = self[name]
        if array.body is None and array not in self._faults:
            defined = [a for a in self.arrays if a.name == array.name and a.body is not None]
            array = defined[-1] if defined else array
        behind = arrays_behind(array.entry)
        for needed in behind:
            if needed in self._faults:
                raise self._faults[needed]
        for restated, statement in self._second_formulas:
            if restated in behind:
                _require_agreement(restated, statement)
        if array.body is None:
            raise DeriveError(f"{array.name} has no definition", hint=f"write {name} = ...")
        return array

    def _variable(self, name: str, target: Array, behind: list[Array]) -> Array:
        try:
            return find(name, behind, target.name)
        except DeriveError:
            return self[name]

    def __repr__(self) -> str:
        return f"<Model of {', '.join(self.names)}>"


def _require_agreement(array: Array, second: Statement) -> None:
    """A second formula that differs is a slip or a new definition, and nothing says which."""
    from derive.checking.findings import Verdict
    from derive.checking.judging import judge_content

    claim = second.content
    strict = replace(claim, fallback=None) if isinstance(claim, Asserted) else None
    if strict and judge_content(strict).verdict is Verdict.REFUTED:
        raise DeriveError(
            f"this formula for {array.name} differs from its definition",
            second.place,
            hint="correct it, or write := to define it anew",
        )


def model_of(document: documents.Document) -> Model:
    reading = meaning.interpret(document)
    faults = [*reading.faults.values(), *reading.unread]
    if not any(array.body is not None for array in reading.arrays) and faults:
        raise faults[0]
    if not document.spans:
        raise DeriveError(f"{document.path} has no formula", hint="put maths between $ signs")
    undefined = {
        array: undefined_function(array.name)
        for array in reading.stand_ins
        if array.body is not None
    }
    model = Model(
        [array for array in reading.arrays if array not in reading.stand_ins],
        reading.facts,
        reading.faults | undefined,
        reading.conventions,
        reading.problems,
        reading.layers,
        [
            (reading.second_formulas[statement.place], statement)
            for statement in reading.statements
            if statement.place in reading.second_formulas
        ],
        reading.unread,
    )
    model.title = title_of(document)
    return model


def parse(text: str) -> Model:
    """The model in Markdown or TeX. Text without maths delimiters is LaTeX, one formula a line."""
    return model_of(documents.from_text(text))


def read(path: str | os.PathLike[str]) -> Model:
    """The model in a Markdown file, a LaTeX file or a notebook."""
    return model_of(documents.read(path))


def from_sympy(definitions: Iterable[Any] | Mapping[Any, Any]) -> Model:
    """The model in SymPy equations `Eq(z[i], ...)`, or in a mapping `{z[i]: ...}`."""
    from derive.algebra import sympy_in

    return Model(sympy_in.from_sympy(definitions))
