"""Selects tests for a CI job that has only git and curl."""

from fastapi import APIRouter

router = APIRouter(tags=["Builds and tests"])
