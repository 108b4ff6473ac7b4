"""The manual's Python runs, its links lead somewhere, and its flags exist."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_python_example_runs(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    text = (ROOT / "docs" / "calibrating.md").read_text(encoding="utf-8")
    names = {}
    exec(re.search(r"```python\n(.*?)```", text, re.DOTALL)[1], names)
    assert names["one"]["TFe"] == pytest.approx(names["grades"]["TFe"][0])


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_flags_exist(page, run):
    text = page.read_text(encoding="utf-8")
    for link in re.findall(r"\]\((?!https?:)([^)#]+)", text):
        assert (page.parent / link).exists()
    code = "\n".join(re.findall(r"```[^`]*```|^    .*", text, re.MULTILINE))
    for command, rest in re.findall(r"^ *oregrade (\w+)(.*)", code, re.MULTILINE):
        status, offered, _ = run(command, "--help")
        assert status == 0
        assert set(re.findall(r"--[a-z-]+", rest)) <= set(re.findall(r"--[a-z-]+", offered))
