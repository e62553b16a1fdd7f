"""Looks a workspace over, names each problem, and rebuilds what is derived."""

from lorehouse.doctor.checks import Check, diagnose
from lorehouse.doctor.repairs import Repair, repair

__all__ = ["Check", "Repair", "diagnose", "repair"]
