"""Holds the interpreter and the provers to what a real compiler does with generated functions.

LOREHOUSE_TEST_SEED picks the functions, and LOREHOUSE_TEST_FUNCTIONS says how many there are.
"""

import os
import re
import time
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from random import Random

from tests.support import verifying
from tests.support.differential.dialects import Alias, Dialect, Function, filled
from tests.support.differential.generating import Generator
from tests.support.samples import SEED
from warehouse.verify.interpreter.operations import fitting
from warehouse.verify.interpreter.outcomes import Fresh, Scalar
from warehouse.verify.interpreter.running import Machine
from warehouse.verify.ir.builder import UnsupportedError
from warehouse.verify.ir.types import Array, Float, Opaque, Record
from warehouse.verify.trials.inputs import Element, Field, Inputs, Length, Param, Ref, simplest

_INPUTS, _MUTANTS = 24, 2
_EXACT = 2


@dataclass
class Sample:
    dialect: Dialect
    rows: list
    text: str  # A whole file, whose function is `f`.
    lines: list  # What the real thing printed for each row.

    def reading(self, new=None):
        """The programs under the reading that gives the parameters their real types, or None."""
        wanted = [self.dialect.types[kind] for kind in self.dialect.params.values()]

        def fits(reading):
            pairs = (zip(each.entry.params, wanted, strict=False) for each in reading)
            return [_fit(param.type, kind) for pair in pairs for param, kind in pair]

        readings = []
        try:
            for reading in verifying.each_reading(self.dialect.suffix, self.text, new and new.text):
                if set(fits(reading)) == {_EXACT}:
                    return reading  # The others need not be lowered.
                readings.append(reading)
        except UnsupportedError:
            return None
        return max((x for x in readings if all(fits(x))), key=lambda x: sum(fits(x)), default=None)

    @cached_property
    def outcomes(self):
        if not (reading := self.reading()):
            return []
        machine = Machine(reading[0])
        return [machine.run(_inputs(self.dialect, row)) for row in self.rows]


def batch(dialect, folder, functions=20):
    """Each generated function, followed by its mutants, all run by the real thing at once."""
    generator = Generator(dialect, Random(SEED))
    rows = [generator.inputs() for _ in range(_INPUTS)]
    nodes = []
    for _ in range(int(os.environ.get("LOREHOUSE_TEST_FUNCTIONS", functions))):
        original = generator.function()
        nodes += [original, *(generator.mutant(original) for _ in range(_MUTANTS))]
    named = [
        Function(f"f{n}", node.scope.result, node.text().replace("NAME", f"f{n}"))
        for n, node in enumerate(nodes)
    ]
    lines = dialect.run(named, rows, folder).replace("-nan", "nan").splitlines()
    assert len(lines) == len(nodes) * len(rows), lines[-3:]
    texts = (filled(dialect.file, functions=x.text().replace("NAME", "f")) for x in nodes)
    samples = [
        Sample(dialect, rows, text, lines[n * len(rows) : (n + 1) * len(rows)])
        for n, text in enumerate(texts)
    ]
    return [samples[at : at + _MUTANTS + 1] for at in range(0, len(samples), _MUTANTS + 1)]


def check_interpreter(families, least_share=0.7):
    """It agrees wherever it has an answer, and has one for this share of the defined runs."""
    tally, given_up = Counter(), Counter()
    for sample in (each for family in families for each in family):
        if not sample.outcomes:
            given_up["not lowered"] += len(sample.rows)
        for row, line, outcome in zip(sample.rows, sample.lines, sample.outcomes, strict=False):
            if outcome.ending == "gave up":
                assert "has no result" not in outcome.detail, f"{outcome}\n{sample.text}\n{row}"
                given_up[outcome.detail] += 1
            elif outcome.ending == "undefined":
                tally["undefined"] += 1
            elif outcome.guesses or outcome.is_rounded or _holds_unknowns(outcome):
                given_up["rests on unmodelled code"] += 1
            else:
                agrees = _agrees(sample.dialect, row, outcome, line)
                assert agrees, f"{sample.text}\ninput: {row}\nreal: {line}\nours: {outcome}"
                tally["agreed"] += 1
    tally["given up"] = given_up.total()
    share = tally["agreed"] / (tally["agreed"] + tally["given up"])
    assert share >= least_share, (tally, given_up.most_common(5))
    assert tally["agreed"] > tally["undefined"] / 4, tally
    return tally


def check_proofs(families, seconds=0.2):
    """No mutant that really differs is proved, even with no trials to catch it first."""
    from warehouse.verify.normal.sameness import same_once_normalised
    from warehouse.verify.solver.proving import prove

    tally = Counter()
    for old, *mutants in families:
        for new in mutants:
            if not (shown := _first_difference(old, new)):
                tally["not seen to differ"] += 1
                continue
            tally["differ"] += 1
            pair = [verifying.subject(old.dialect.suffix, each.text) for each in (old, new)]
            verdicts = [same_once_normalised(*pair)]
            if reading := old.reading(new):
                verdicts.append(prove(*reading, time.monotonic() + seconds))
            for verdict in filter(None, verdicts):
                assert verdict.verdict != "proved", f"{verdict}\n{old.text}\n{new.text}\n{shown}"
                tally[f"called {verdict.verdict}"] += 1
    assert tally["differ"] >= len(families) / 5, tally
    return tally


def _holds_unknowns(outcome):
    left = [write.after for write in outcome.writes.values()]
    return "Unknown(" in repr((outcome.values, [event.args for event in outcome.events], left))


def _first_difference(old, new):
    undefined = {n for n, outcome in enumerate(old.outcomes) if outcome.ending == "undefined"}
    for n, (before, after) in enumerate(zip(old.lines, new.lines, strict=True)):
        if before != after and not before.startswith("?") and n not in undefined:
            return f"input: {old.rows[n]}\nold: {before}\nnew: {after}"
    return None


def _fit(found, wanted):
    if found == wanted or type(found) is type(wanted) is Record:
        return _EXACT
    return int(isinstance(found, Opaque))


def _field_of(place):
    return re.findall(r"\w+", place.name)[-1]


def _inputs(dialect, row):
    names = list(dialect.params)

    def invent(place, kind):
        match place:
            case Param(position) if position < len(names):
                name, value = names[position], row[names[position]]
                if isinstance(value, Alias):
                    return Ref(value.of)
                is_object = isinstance(value, list | dict) or isinstance(kind, Opaque)
                return Ref(name) if is_object else value
            case Length(Ref(name)) if name in row:
                return len(row[name])
            case Element(Ref(name), index) if name in row:
                return row[name][index]
            case Field(Ref(name)) if name in row and _field_of(place) in row[name]:
                return row[name][_field_of(place)]
        return simplest(place, kind)

    return Inputs(invent=invent)


def _agrees(dialect, row, outcome, line):
    ending, *objects, noted = (part.strip() for part in line.split(";"))
    if outcome.ending == "raises":
        if not ending.startswith("!") or _last_name(ending) != _last_name(outcome.detail):
            return False
    elif ending[0] in "!?" or not _matches(ending, outcome.values):
        return False
    names = [
        x for x, kind in dialect.params.items() if isinstance(dialect.types[kind], Array | Record)
    ]
    left = [_as_left(dialect, row, name, outcome.writes) for name in names]
    notes = [event.args[-1] for event in outcome.events if dialect.note in event.name]
    return (
        all(map(_matches, objects, left)) and len(objects) == len(left) and _matches(noted, notes)
    )


def _last_name(kind):
    return re.split(r"[.:!$]", kind)[-1]


def _as_left(dialect, row, name, writes):
    kind = dialect.params[name]
    name = row[name].of if isinstance(row[name], Alias) else name
    if isinstance(row[name], dict):
        parts = {
            x: Scalar(dialect.types[y], row[name][x]) for x, y in dialect.records[kind].items()
        }
    else:
        parts = {n: Scalar(dialect.types[kind].element, x) for n, x in enumerate(row[name])}
    length = len(parts)
    for place, write in writes.items():
        match place:
            case Field(Ref(owner)) if owner == name:
                parts[_field_of(place)] = write.after
            case Element(Ref(owner), index) if owner == name:
                parts[index] = write.after
            case Length(Ref(owner)) if owner == name:
                length = write.after.value
    return (
        list(parts.values()) if isinstance(row[name], dict) else [parts[n] for n in range(length)]
    )


def _matches(printed, values):
    words, flat = re.findall(r"[^\s,\[\]]+", printed), list(_flattened(values))
    return len(words) == len(flat) and all(map(_is_written, words, flat))


def _flattened(values):
    for each in values:
        if isinstance(each, Fresh):
            yield from _flattened(each.parts.values())
        elif isinstance(each, Scalar) and isinstance(each.value, str):
            yield from (Scalar(each.type, ord(unit)) for unit in each.value)
        else:
            yield each


def _is_written(word, value):
    if not isinstance(value, Scalar):
        return value is None and word in ("null", "None", "nil")
    if isinstance(value.type, Float):
        number = float.fromhex(word) if "0x" in word else float(word)
        return repr(fitting(value.type)(number)) == repr(value.value)
    return word.lower() == str(value.value).lower()
