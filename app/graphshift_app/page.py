"""The web page and the API docs."""

from fastapi import APIRouter

router = APIRouter()
