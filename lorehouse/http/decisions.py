"""Routes for deciding on findings."""

from fastapi import APIRouter

router = APIRouter(tags=["Findings"])
