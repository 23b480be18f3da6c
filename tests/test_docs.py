"""The manual. A page's `python` blocks run in order, as one file; `py` marks a mere fragment.

After a `print`, a comment that starts with `[` or `...` is a part of what it must print.
"""

import re

import pytest
from checkout import ROOT
from processes import python

PAGES = {page.name: page for page in [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]}


def examples(page):
    """The page's Python, with each line where the page has it."""
    parts = re.split(r"(?ms)(?<=^```python\n)(.*?)(?=^```)", page.read_text())
    return "".join(part if n % 2 else "\n" * part.count("\n") for n, part in enumerate(parts))


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("name", [name for name, page in PAGES.items() if examples(page).strip()])
def test_examples_run(name, tmp_path, monkeypatch):
    script = tmp_path / f"{name}.py"
    script.write_text(examples(PAGES[name]))
    monkeypatch.chdir(tmp_path)
    output = " ".join(python(script).split())
    for shown in re.findall(r"print\(.*\)  # (?:\.\.\. |(?=\[))(.*)", script.read_text()):
        assert shown in output


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_somewhere(name):
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", PAGES[name].read_text())
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = PAGES[name].parent / (path or name)
        assert target.exists()
        assert not anchor or anchor in anchors(target)
