"""Takes build results from any CI."""

from fastapi import APIRouter

router = APIRouter(tags=["Builds and tests"])
