"""What routes share, as dependencies."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Request

from graphshift.jobs.doorbell import Doorbell
from graphshift.jobs.lifecycle import Jobs
from graphshift_app.watch import Watch


@dataclass(frozen=True)
class Parts:
    jobs: Jobs
    doorbell: Doorbell
    watch: Watch


async def _service(request: Request) -> Parts:
    parts: Parts = request.app.state.service
    return parts


async def _owner(request: Request) -> str:
    owner: str = request.state.owner
    return owner


Service = Annotated[Parts, Depends(_service)]
Owner = Annotated[str, Depends(_owner)]
