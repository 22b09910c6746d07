"""The examples in the README and the manual run, page by page, in an empty folder."""

import re
import shlex
from pathlib import Path

import pytest
from typer.testing import CliRunner

from simmel.cli.app import app

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
FILE_NAME = re.compile(r"(?:#|//) (\w[\w.-]*\.\w+)\n")


def run_commands(text, request):
    for line in text.replace("\\\n", " ").splitlines():
        command, _, output = (part.strip() for part in line.partition(" > "))
        if not command.startswith("simmel "):
            continue
        words = shlex.split(command, comments=True)[1:]
        environment = {"SIMMEL_DATA": str(request.getfixturevalue("study_data"))} if words[0] == "replicate" else {}
        result = CliRunner().invoke(app, words, env=environment, catch_exceptions=False)
        assert result.exit_code == 0, f"{line}\n{result.output}"
        if output:
            Path(output.split()[0]).write_text(result.stdout)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch, request):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "example"}
    for language, text in BLOCK.findall(page.read_text(encoding="utf-8")):
        if file := FILE_NAME.match(text):
            Path(file[1]).write_text(text, encoding="utf-8")
        elif language == "python":
            if "replicate(" in text:
                monkeypatch.setenv("SIMMEL_DATA", str(request.getfixturevalue("study_data")))
            exec(compile(text, page.name, "exec"), names)
        elif language == "sh":
            run_commands(text, request)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8")):
        assert (page.parent / link).exists(), link
