"""The manual's lists keep up with its pages and with the code."""

import re
from pathlib import Path

import pytest
import yaml

import simmel

ROOT = Path(__file__).parent.parent
SOURCE = ROOT / "src" / "simmel"
PAGES = {page.name for page in (ROOT / "docs").glob("*.md")}


def read(name):
    return (ROOT / name).read_text(encoding="utf-8")


def test_every_page_is_in_the_navigation_once():
    listed = re.findall(r"[\w-]+\.md", str(yaml.safe_load(read("mkdocs.yml"))["nav"]))
    assert sorted(listed) == sorted(PAGES)


@pytest.mark.parametrize("contents", ["README.md", "docs/index.md"])
def test_every_page_is_in_the_contents(contents):
    assert PAGES - set(re.findall(r"([\w-]+\.md)\)", read(contents))) <= {"index.md"}


def test_the_layout_lists_every_package():
    first_cells = "".join(re.findall(r"^\| (.*?) \|", read("docs/extending.md").split("## ")[1], re.MULTILINE))
    packages = {path.stem for path in SOURCE.glob("[a-z]*") if path.is_dir() or path.suffix == ".py"}
    assert set(re.findall(r"`(\w+)`", first_cells)) == packages


def test_the_modules_of_the_papers_exist():
    last_cells = "".join(re.findall(r"[^|]*\|$", read("docs/papers.md"), re.MULTILINE))
    paths = [SOURCE / name.replace(".", "/") for name in re.findall(r"`(.*?)`", last_cells)]
    assert paths
    assert [path for path in paths if not (path.is_dir() or path.with_suffix(".py").exists())] == []


def test_the_citation_and_the_changelog_have_this_version():
    assert yaml.safe_load(read("CITATION.cff"))["version"] == simmel.__version__
    assert f"## {simmel.__version__}\n" in read("CHANGELOG.md")


def test_the_api_page_is_given_every_public_name():
    """The site takes them from the stub's `__all__`, and Python from its imports."""
    listed = re.findall(r'"(\w+)"', read("src/simmel/__init__.pyi").partition("__all__")[2])
    assert sorted(listed) == sorted(simmel.__all__)
