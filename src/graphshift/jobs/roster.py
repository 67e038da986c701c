"""Which workers are alive, and what they can hold."""

from pydantic import BaseModel

from graphshift.errors import TooLargeError
from graphshift.jobs.store import Change, Store

MAX_WORKERS = 10_000  # A bound on one read of the roster.


class Presence(BaseModel):
    solvers: int
    memory: int
    until: float


class Roster:
    def __init__(self, store: Store) -> None:
        self._store = store

    def announce(self, name: str, *, solvers: int, memory: int, seconds: float) -> None:
        presence = Presence(solvers=solvers, memory=memory, until=self._store.now() + seconds)
        (old,) = self._store.read([name])
        new = presence.model_dump_json().encode()
        entry = ("workers", name)
        self._store.commit(Change(key=name, old=old, new=new, index=[entry], durable=False))

    def withdraw(self, name: str) -> None:
        (old,) = self._store.read([name])
        self._store.commit(Change(key=name, old=old, new=None, unindex=[("workers", name)]))

    def live(self) -> list[Presence]:
        now = self._store.now()
        return [presence for presence in self._all().values() if presence.until > now]

    def prune(self) -> None:
        now = self._store.now()
        for name, presence in self._all().items():
            if presence.until <= now:
                self.withdraw(name)

    def check_fits(self, memory: int) -> None:
        """Refuse a job that needs more than any live worker has."""
        most = max((presence.memory for presence in self.live()), default=memory)
        if memory > most:
            raise TooLargeError(
                f"This job needs about {memory / 1e9:.3g} GB of memory, and the largest worker has "
                f"{most / 1e9:.3g} GB. Send fewer nodes or processes, or start a larger worker."
            )

    def _all(self) -> dict[str, Presence]:
        names = self._store.scan("workers", MAX_WORKERS)
        values = zip(names, self._store.read(names), strict=True)
        return {name: Presence.model_validate_json(value) for name, value in values if value}
