"""Runs the manual's commands and Python. manual/blocks.py says how a page marks them."""
import re
import shutil
import sys

import pytest

from conftest import BUILD, ROOT, Program
from manual.blocks import NEEDS, PAGES, blocks_of, marked
from manual.samples import write_samples
from manual.shell import Shell, environment, is_shown

CHECKED_AS = {"": {"console", "sh", "python", "pycon", "cpp", "c", "fortran", "text", "json"},
              "file": {"python", "text"}, "declarations": {"cpp", "python"},
              "tested-by": {"sh", "console", "python", "cmake"}, "needs": {"sh", "console", "python"}}


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("samples")
    write_samples(folder, Program(BUILD / "fanin", folder))
    return folder


@pytest.fixture
def shell(samples, tmp_path, tmp_path_factory):
    shutil.copytree(samples, tmp_path, dirs_exist_ok=True)
    return Shell(tmp_path, environment(tmp_path_factory.mktemp("programs")))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_page(shell, page):
    """The shell's blocks run in their order, and then Python's, as one session."""
    blocks, failures = blocks_of(page), []
    for block in blocks:
        if block.mark == "file":
            (shell.folder / block.value).write_text(block.text)
        elif block.language == "sh" and not block.mark:
            failures += shell.commands(block)
        elif block.language == "console" and not block.mark:
            failures += shell.transcript(block)
    if any(block.language in ("python", "pycon") and not block.mark for block in blocks):
        result = shell.run(sys.executable, ROOT / "tests/program/manual/interpreter.py", page)
        if result.returncode != 0:
            failures.append(result.stdout)
    if failures:
        pytest.fail("\n".join(failures), pytrace=False)


@pytest.mark.parametrize("command", "groupby transform select wordcount stats logreg kmeans schema".split())
def test_the_examples_in_the_help(shell, fanin, command):
    """They are those of the manual page too. Those of `generate` write gigabytes."""
    result = shell.run("bash", "-e", "-c", fanin(command, "--help").stdout.split("Examples:")[1])
    assert result.returncode == 0, result.stdout


@pytest.mark.parametrize("printed, shown, expected", [
    ("a\nb\n", "a\nb\n", True), ("a\nb\n", "a\n", False), ("a\nb\nc\n", "a\n...\n", True),
    ("1.25\n", "1.2...\n", True), ("1.35\n", "1.2...\n", False), ("fanin: a note\n", "", False),
    ("a\nfanin: 1 row written in 0.002 s\n", "a\n", True)])
def test_the_comparison_of_transcripts(printed, shown, expected):
    assert is_shown(printed, shown) == expected


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_no_block_escapes(page):
    blocks = blocks_of(page)
    assert 2 * len(blocks) == page.read_text().count("```")
    for block in blocks:
        assert (block.language or "text") in CHECKED_AS[block.mark], block.place
        if block.language in ("", "text"):
            assert not re.search(r"(?m)^(\$|fanin [a-z]+|mpirun|srun|scripts/\w+) ", block.text), block.place
        if block.mark == "needs":
            assert re.search(NEEDS[block.value], block.text), block.place
        if block.mark == "tested-by":
            assert (ROOT / block.value).is_file(), block.place


def test_blocks_that_do_not_run_name_real_options_and_files():
    page = (BUILD / "jobs/fanin.1").read_text().replace("\\-", "-")
    options = set(re.findall(r"--[\w-]+", page))
    for block in marked("needs") + marked("tested-by"):
        for arguments in re.findall(r"\bfanin (.*)", block.text.replace("\\\n", "")):
            assert set(re.findall(r" (--[\w-]+)", arguments)) <= options | {"--cflags", "--libs"}, block.place
        for path in re.findall(r"(?<![\w/])(?:scripts|tests|jobs)/[\w./-]+", block.text):
            assert (ROOT / path).exists(), block.place


def test_links_lead_somewhere():
    broken = []
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
        for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / path if path else page
            assert target.exists(), (page, path)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
                anchors = [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]
                broken += [] if anchor in anchors else [f"{page.name}: {path}#{anchor}"]
    assert not broken, "\n".join(broken)
