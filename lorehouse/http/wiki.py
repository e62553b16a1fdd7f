"""Routes for wiki."""

from fastapi import APIRouter

router = APIRouter(tags=["Wiki"])
