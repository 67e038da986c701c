"""Flags that are also GRAPHSHIFT_* variables, and those that come from the shared definitions."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

import click
from pydantic import BaseModel


def flag(
    name: str, *declarations: str, cls: type[click.Option] = click.Option, **settings: Any
) -> click.Option:
    """`--name-in-words`, also read from GRAPHSHIFT_NAME_IN_WORDS."""
    variable = f"GRAPHSHIFT_{name.upper()}"
    return cls([f"--{name.replace('_', '-')}", *declarations], envvar=variable, **settings)


def server_flags() -> list[click.Option]:
    return [
        flag("server", metavar="URL", help="Work on this service, not in this process."),
        flag("api_key", metavar="KEY", help="The key of the service; best set as a variable."),
    ]


def option_flags(model: type[BaseModel]) -> Iterator[click.Option]:
    """One flag for each field of `model`. Values stay text: the model checks them."""
    for name, schema in model.model_json_schema()["properties"].items():
        help, default = schema["description"], schema.get("default")
        if schema.get("type") == "array":
            yield _list_flag(name, schema["items"], help)
            continue
        values = [value for kind in schema.get("anyOf", [schema]) for value in _values(kind)]
        help += "" if default is None else f"  [default: {default}]"
        yield flag(name, metavar="|".join(values), help=help)


def _list_flag(name: str, item: dict[str, Any], help: str) -> click.Option:
    if "prefixItems" in item:
        return flag(name, nargs=2, multiple=True, metavar="SOURCE TARGET", help=help)
    nested = item.get("type") == "array"

    def split(_: click.Context, __: click.Parameter, texts: tuple[str, ...]) -> tuple[Any, ...]:
        lists = [[part.strip() for part in text.split(",")] for text in texts]
        return tuple(lists if nested else chain(*lists))

    help += " Once for each list." * nested
    return flag(name, multiple=True, metavar="A,B,...", callback=split, help=help)


def _values(schema: dict[str, Any]) -> list[str]:
    if "const" in schema or "enum" in schema:
        return list(schema.get("enum") or [schema["const"]])
    return {"boolean": ["true", "false"], "null": []}.get(schema["type"], [schema["type"].upper()])
