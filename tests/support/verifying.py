"""Verifies and lowers functions that are given as text, in this process."""

from textwrap import dedent

from warehouse.graph.languages import language_of
from warehouse.verify.checking import compare
from warehouse.verify.functions import functions_in
from warehouse.verify.languages import readings_for
from warehouse.verify.sources import Sources

PATIENT_SECONDS = 60  # So that a busy machine changes no verdict.


def subject(suffix, text, name="f"):
    path = f"code.{suffix}"
    found = functions_in(Sources({path: dedent(text)}), path, language_of(path))
    return next(x.subject for x in found if name in (x.definition.name, x.definition.key))


def verdict(suffix, old, new, name="f", seconds=PATIENT_SECONDS):
    return compare(subject(suffix, old, name), subject(suffix, new, name), seconds)


def readings(suffix, old, new=None, name="f"):
    return list(each_reading(suffix, old, new, name))


def each_reading(suffix, old, new=None, name="f"):
    before, after = (subject(suffix, text, name) for text in (old, new or old))
    return readings_for(after.grammar)(before, after)
