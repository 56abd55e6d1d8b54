"""The programs in jobs/examples."""
import pytest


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
