import re
import shlex

import pytest

from conftest import ROOT


def test_the_guide_quotes_the_examples():
    def squeezed(text):
        return " ".join(text.split())

    examples = [squeezed(path.read_text()) for path in (ROOT / "jobs/examples").glob("*.cpp")]
    for page in ["docs/guide.md", "README.md"]:
        blocks = re.findall(r"```cpp\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
        assert blocks
        for block in blocks:
            assert any(squeezed(block) in example for example in examples), block


def test_the_transcripts_of_tables_are_true(fanin, tmp_path):
    """`cat` shows a file, which the test writes. Of standard error, a transcript shows only a failure."""
    blocks = re.findall(r"```console\n(.*?)```", (ROOT / "docs/tables.md").read_text(), re.DOTALL)
    commands = re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", "".join(blocks).replace("\\\n", ""), re.MULTILINE)
    assert len(commands) > len(blocks) > 0
    for command, shown in commands:
        program, *arguments = shlex.split(command)
        if program == "cat":
            (tmp_path / arguments[0]).write_text(shown)
        else:
            result = fanin(*arguments)
            assert (result.stdout if result.status == 0 else result.stderr) == shown, command


def test_links_lead_somewhere():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
        for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / path if path else page
            assert target.exists(), (page, path)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
                anchors = [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]
                assert anchor in anchors, (page, path, anchor)


@pytest.mark.parametrize("ranks", [None, 3])
def test_the_tables_example(built, tmp_path, ranks):
    (tmp_path / "jobs.csv").write_text("user,project,cores,elapsed,title\n"
                                       "ann,astro,4,01:00:00,gas run\n"
                                       "bob,bio,1,00:30:00,fold\n"
                                       "cy,bio,7,00:30:00,fold run\n"
                                       "dee,astro,9,00:00:00,failed\n")
    (tmp_path / "projects.csv").write_text("project,faculty\nbio,Biology\nastro,Physics\n")
    result = built("examples/tables")("jobs.csv", "projects.csv", "faculties.csv", "words.csv", ranks=ranks)
    assert result.stdout == "ann 0.5\ncy 0.4375\n", result.stderr
    assert (tmp_path / "faculties.csv").read_text() == "faculty,jobs,hours\nBiology,2,4\nPhysics,1,4\n"
    assert (tmp_path / "words.csv").read_text() == "word,hours\nfold,4\ngas,4\nrun,7.5\n"


@pytest.mark.parametrize("ranks", [None, 3])
def test_examples(built, tmp_path, ranks):
    (tmp_path / "a.txt").write_text("b a c\nc b c\nd d d d")
    assert built("examples/word_count")("a.txt", ranks=ranks).stdout == "10 words\nd 4\nc 3\nb 2\n"

    (tmp_path / "jobs.csv").write_text("user,program,hours\nu2,x,1e16\nu1,x,2\nu2,y,1\nu2,x,-1e16\n")
    assert built("examples/custom_combiner")("jobs.csv", "usage.csv", ranks=ranks).status == 0
    assert (tmp_path / "usage.csv").read_text() == "user,hours,programs\nu1,2,1\nu2,1,2\n"

    (tmp_path / "1.fasta").write_text(">one\nACG\nTAC\n>two\nGT\n")
    (tmp_path / "2.fasta").write_text(">three\nacgNCGT\n")
    assert built("examples/kmers")(3, "1.fasta", "2.fasta", ranks=ranks).stdout == "1 2\n2 2\n"

    masses = built("examples/in_situ")(ranks=ranks).stdout
    assert masses.endswith("step 3, cell 0: 256 at 0\nstep 3, cell 3: 256 at 0.25\n")
