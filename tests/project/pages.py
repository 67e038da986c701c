"""The manual's pages. As a script, it runs the blocks of one page in the current folder.

Blocks run in order, as if a reader typed them: shell variables, the working directory and Python
names carry over from one block to the next.
"""

import os
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import NamedTemporaryFile

from markdown_it import MarkdownIt
from markdown_it.token import Token

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
RUN = ("sh", "python")


def tokens(page: Path) -> list[Token]:
    return MarkdownIt().enable("table").parse(page.read_text())


def blocks(page: Path) -> list[tuple[str, str]]:
    """The language and the code of each block, padded so that errors name the page's own lines."""
    fences = (token for token in tokens(page) if token.type == "fence")
    return [(fence.info.strip(), "\n" * (fence.map[0] + 1) + fence.content) for fence in fences]


def links(page: Path) -> Iterator[str]:
    for child in (child for token in tokens(page) for child in token.children or ()):
        if target := child.attrs.get("href") or child.attrs.get("src"):
            yield target


def anchors(page: Path) -> set[str]:
    """The names that GitHub gives to the headings."""
    parsed = tokens(page)
    titles = (parsed[k + 1].content for k, t in enumerate(parsed) if t.type == "heading_open")
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


def run_shell(code: str, page: Path) -> None:
    with NamedTemporaryFile() as saved:
        script = f"{code}\nenv -0 >{saved.name}"
        subprocess.run(["bash", "-aeuo", "pipefail", "-c", script, page.name], check=True)
        entries = os.fsdecode(saved.read()).split("\0")[:-1]
    os.environ.clear()
    os.environ.update(entry.split("=", 1) for entry in entries)
    os.chdir(os.environ["PWD"])


def run(page: Path) -> None:
    names = {"__name__": "__main__"}
    for language, code in blocks(page):
        if language == "sh":
            run_shell(code, page)
        elif language == "python":
            exec(compile(code, page, "exec"), names)


if __name__ == "__main__":
    run(Path(sys.argv[1]).resolve())
