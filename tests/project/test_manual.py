"""What the manual shows works: its commands, its code, its examples and its links."""

import doctest
import re
from dataclasses import fields
from importlib import import_module
from urllib.parse import unquote, urlsplit

import pytest

from graphshift.estimate import FilterModel, FitTest
from graphshift.record import Edge, Residuals
from graphshift.result import Result
from tests.project import pages
from tests.project.pages import PAGES, ROOT, RUN, anchors, blocks, links

RUNNABLE = [page for page in PAGES if any(language in RUN for language, _ in blocks(page))]
WITH_EXAMPLES = [
    ".".join(file.relative_to(ROOT / folder).with_suffix("").parts).removesuffix(".__init__")
    for folder in ("src", "app", "worker")
    for file in sorted((ROOT / folder).rglob("*.py"))
    if ">>> " in file.read_text()
]


def name(path):
    return str(path.relative_to(ROOT))


@pytest.mark.parametrize("page", RUNNABLE, ids=name)
def test_the_blocks_of_a_page_run(as_user, page):
    code, output = as_user(pages.__file__, page)
    assert code == 0, output


@pytest.mark.parametrize("example", sorted(ROOT.glob("examples/*.py")), ids=name)
def test_an_example_runs(as_user, example):
    code, output = as_user(example)
    assert code == 0, output


@pytest.mark.parametrize("module", WITH_EXAMPLES)
def test_the_examples_in_docstrings_hold(module):
    failed, attempted = doctest.testmod(import_module(module))
    assert attempted
    assert not failed


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_resolve(page):
    def resolves(link):
        target = (page.parent / unquote(link.path)).resolve() if link.path else page
        found = target.exists() and target.is_relative_to(ROOT.resolve())
        return found and (not link.fragment or link.fragment in anchors(target))

    local = (link for link in map(urlsplit, links(page)) if not link.scheme)
    assert [link.geturl() for link in local if not resolves(link)] == []


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_no_block_escapes_by_the_name_of_its_language(page):
    assert not {language for language, _ in blocks(page)} & {"bash", "shell", "py", "python3"}


def test_every_field_and_reason_of_a_result_is_explained():
    text = (ROOT / "docs/results.md").read_text()
    names = [f.name for c in (Result, Edge, Residuals, FilterModel, FitTest) for f in fields(c)]
    assert [name for name in names if f"`{name}`" not in text] == []
    sources = (file for file in (ROOT / "src").rglob("*.py") if file.parent.name != "planning")
    code = "".join(file.read_text() for file in sources)
    table = text.partition("### Reasons")[2].partition("\n## ")[0]
    cells = " ".join(re.findall(r"^\| ([^|]+)", table, re.M))
    explained = {*re.findall(r"`(\w+)`", cells)} - {"code"}
    assert {*re.findall(r'Reason\(\s*"(\w+)"', code)} - explained == set()
    assert [name for name in explained if f'"{name}"' not in code] == []


@pytest.mark.parametrize(
    "last", ["```sh\nfalse | cat\ntrue\n```", "```python\nraise ValueError\n```"]
)
def test_blocks_share_their_state_and_a_failure_shows(as_user, tmp_path, last):
    page = tmp_path / "page.md"
    page.write_text(
        "```sh\nword=carried; mkdir inner; cd inner\n```\n"
        "```python\nname = 'note'\n```\n"
        "```console\n$ false\n```\n"
        "```sh\necho $word >note\n```\n"
        f"```python\nprint(open(name).read())\n```\n{last}\n"
    )
    code, output = as_user(pages.__file__, page)
    assert code != 0
    assert output.startswith("carried")
