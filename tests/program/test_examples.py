import re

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
    assert masses.endswith("step 3, cell 0: 256\nstep 3, cell 3: 256\n")
