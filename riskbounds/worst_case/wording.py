"""What a proof covers and which inequalities it uses, in words."""

import itertools
import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from flint import fmpq

from riskbounds.losses.formulas import number
from riskbounds.worst_case.programs import Program, Programs
from riskbounds.worst_case.rescaling import Tied
from riskbounds.worst_case.tables import Fact, Table

_SHORT_WEIGHT = 24


def _value(value: Any) -> str:
    if isinstance(value, list | tuple):
        return f"({', '.join(map(_value, value))})"
    if type(value) is not float:
        return repr(value)
    return text if len(text := f"{value:.12g}") < 12 or "/" not in number(value) else number(value)


def _product(powers: dict[str, fmpq]) -> str:
    return " ".join(
        name if power == 1 else f"{name}^{power if power.q == 1 else f'({power})'}"
        for name, power in powers.items()
    )


def _tied(tied: Tied, names: dict[str, str]) -> str:
    above, below = (
        {names.get(name, name): side * power for name, power in tied.powers.items() if side * power > 0}
        for side in (1, -1)
    )
    if tied.factor == 0:
        return "0"
    top = " ".join(filter(None, [_value(tied.factor) * (tied.factor != 1 or not above), _product(above)]))
    return top + (f" / ({_product(below)})" if len(below) > 1 else f" / {_product(below)}" if below else "")


def _scalars(programs: Programs) -> tuple[list[str], dict[str, int]]:
    """The equations for all but the whole numbers, and those."""
    sets = programs.traced.arguments.sets
    names = {
        name: "n" if len(sets) == 1 and "n" not in programs.traced.received else f"{name}.n" for name in sets
    }
    names |= programs.scope.pinned
    counts = {name: tied.factor for name, tied in programs.scope.tied.items() if type(tied.factor) is int}
    others = [
        f"{name} = {_tied(tied, names)}" for name, tied in programs.scope.tied.items() if name not in counts
    ]
    return others, {names.get(name, name): value for name, value in counts.items()}


def where(programs: Programs) -> str:
    """As in "h = 1/2, t = 3"."""
    others, counts = _scalars(programs)
    return ", ".join(others + [f"{name} = {value}" for name, value in counts.items()])


def at(programs: Programs) -> str:
    """The same, to end a sentence."""
    return f" at {place}" if (place := where(programs)) else ""


def _runs(values: Sequence[int]) -> str:
    groups = (
        list(run) for _, run in itertools.groupby(enumerate(sorted(values)), lambda pair: pair[1] - pair[0])
    )
    return " or ".join(str(run[0][1]) + f" to {run[-1][1]}" * (len(run) > 1) for run in groups)


def _blocks(rows: list[dict[str, int]]) -> list[list[str]]:
    """Exactly these combinations of counts, as few products of ranges."""
    if not rows[0]:
        return [[]]
    first, by_value = next(iter(rows[0])), defaultdict(list)
    for row in rows:
        by_value[row[first]].append({name: value for name, value in row.items() if name != first})
    by_rest = defaultdict(list)
    for value, rest in sorted(by_value.items()):
        for block in _blocks(rest):
            by_rest[tuple(block)].append(value)
    return [[f"{first} = {_runs(values)}", *rest] for rest, values in by_rest.items()]


def _listed(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def _classes(programs: Programs) -> str:
    problems = programs.traced.arguments.problems
    classes = [
        f"every {one.kind.words(one.used)}" + f" {name}" * (len(problems) > 1)
        for name, one in problems.items()
    ]
    positive = [f"{name} > 0" for name in (*programs.scope.free_numbers, *programs.scope.pinned.values())]
    return f"for {_listed(classes)}, in every dimension" + f", wherever {_listed(positive)}" * bool(positive)


def covers(proved: Sequence[Programs], factor: float) -> str:
    """`factor` is the largest by which a proof needs its bound to be raised."""
    grouped: dict[str, dict[tuple[Any, ...], list[dict[str, int]]]] = defaultdict(lambda: defaultdict(list))
    for programs in proved:
        others, counts = _scalars(programs)
        grouped[_classes(programs)][tuple(others), tuple(counts)].append(counts)
    sentences = []
    for classes, groups in grouped.items():
        cases = [
            _listed([*others, *block]) for (others, _), rows in groups.items() for block in _blocks(rows)
        ]
        sentences.append(classes + f", for {'; for '.join(cases)}" * any(cases))
    scaled = f", with the bound scaled by {_value(proved[0].scale)}" * (proved[0].scale != 1)
    exponent = max(math.ceil(math.log10(factor - 1)), -6) if factor > 1 else None
    return "; and ".join(sentences) + scaled + (f", within a factor of 1 + 1e{exponent}" if exponent else "")


def _fact(program: Program, fact: Fact) -> str:
    if not fact.table:
        return fact.rule.rpartition(" (")[0] or fact.rule
    table = program.tables[fact.table]
    second = f", b = {table.labels[fact.b]}" * (fact.a != fact.b)
    return f"{fact.rule} for {fact.table}, at a = {table.labels[fact.a]}{second}"


def inequalities(program: Program, weights: dict[Fact, fmpq]) -> tuple[list[list[str]], dict[str, str]]:
    """Each weight with its fact, and the formula of each rule among them."""
    used = [
        [
            str(weight) if weight.height_bits() <= _SHORT_WEIGHT else f"{float(weight):.6g}",
            _fact(program, fact),
        ]
        for fact, weight in weights.items()
    ]
    names = {fact.rule for fact in weights if fact.table}
    return used, {
        rule.name: rule.text + _curvature(table) * ("mu" in rule.text)
        for table in program.tables.values()
        for rule in table.rules
        if rule.name in names
    }


def _curvature(table: Table) -> str:
    return "" if table.bounds.mu > 0 else f", with mu = {'0' if table.bounds.mu == 0 else '-L1'}"
