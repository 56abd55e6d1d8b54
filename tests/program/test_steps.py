"""Pipelines of text tables: then, --join, names, streams and the plan."""
import pytest

FILES = {
    "jobs.csv": "id,account,hours\n1,chem,10\n2,bio,4\n3,chem,6\n4,math,1\n",
    "projects.csv": "account,faculty\nchem,science\nbio,life\nmath,science\nlaw,arts\n",
    "some.csv": "name,grant\nchem,A\nchem,B\nlaw,C\n",
}


@pytest.fixture
def run(fanin, tmp_path):
    """The result's lines, with blanks between them."""
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)

    def lines(command, *more, **options):
        return " ".join(",".join(row) for row in fanin(*command.split(), *more, **options).rows())
    return lines


@pytest.fixture
def refusal(fanin, run):
    def message(command, *more, **options):
        result = fanin(*command.split(), *more, **options)
        assert result.status in (1, 2) and not result.stdout and result.stderr.count("fanin: ") == 1
        return result.stderr
    return message


@pytest.mark.parametrize("ranks", [None, 3])
def test_steps_follow_each_other(run, ranks):
    assert run("groupby jobs.csv --join projects.csv --on account --by faculty --agg h=sum:hours "
               "then transform --agg all=sum:h "
               "then select --let share=round(100*h/all) --columns faculty,share --order-by share:desc",
               ranks=ranks) == "faculty,share science,81 life,19"


def test_a_step_joins_lets_filters_works_orders_and_limits_in_this_order(run):
    assert run('groupby jobs.csv --limit 1 --order-by s:desc --agg s=sum:x --by account --where x<20 '
               '--let x=if(faculty=="life",1,2)*hours --join projects.csv --on account') == \
        "account,s chem,12"


@pytest.mark.parametrize("how, rows", [("inner", "1,A 1,B 3,A 3,B"), ("left", "1,A 1,B 2, 3,A 3,B 4,"),
                                       ("full", ",C 1,A 1,B 2, 3,A 3,B 4,")])
def test_kinds_of_join(run, how, rows):
    assert run(f"select jobs.csv --join some.csv --on account=name --how {how} --columns id,grant "
               "--order-by id") == "id,grant " + rows


def test_options_belong_to_the_join_before_them(run, tmp_path):
    (tmp_path / "bare.txt").write_text("made by hand\nscience:3\nlife:5\n")
    assert run("select jobs.csv --join some.csv --on account=name --how anti "
               "--join projects.csv --on account --as p "
               "--join bare.txt --on p.faculty=c1 --join-no-header --join-skip 1 --join-delimiter : "
               "--columns id,p.faculty,c2 --order-by id") == "id,p.faculty,c2 2,life,5 4,science,3"


@pytest.mark.parametrize("command, words", [
    ("select jobs.csv --on account", "must stand before it"),
    ("select jobs.csv --join projects.csv", "name the keys of the join with --on"),
    ("select jobs.csv --join projects.csv --on account --how outer", '--how: "outer" is not one of'),
    ("select jobs.csv --join some.csv --on account=name --where id==2", "pass --how inner"),
    ("select jobs.csv --join jobs.csv --on id", "prefix with --as"),
    ("select jobs.csv --join jobs.csv --on id --order-by id", "prefix with --as"),
    ("groupby jobs.csv then", "then must be followed by"),
    ("wordcount jobs.csv then select", "then can only follow"),
    ("groupby jobs.csv --by account then select --columns hours", 'no column "hours"'),
    ("groupby jobs.csv --agg sum:2021", 'no column "2021"'),
    ("groupby jobs.csv --by 2020-01", 'no column "2020-01"'),
    ("groupby jobs.csv --by id then select --columns file()", "no longer belong to a file"),
])
def test_mistakes(refusal, command, words):
    assert words in refusal(command)


def test_explain_reads_no_rows_and_writes_no_file(fanin, tmp_path):
    (tmp_path / "t.csv").write_text("k,x,unused\n" + "a,1,2\n" * 50_000 + "a,word,2\nb,1,2\n")
    command = "groupby t.csv --by k --agg sum:x -o out.csv --explain then select --limit 1"
    result = fanin(*command.split(), ranks=2)
    assert result.stdout == "limit 1\n  group_by k: sum_x\n    read t.csv: k, x\n"
    assert result.status == 0 and not (tmp_path / "out.csv").exists()


def test_n_starts_ranks(run, refusal, tmp_path):
    assert run("groupby jobs.csv --metrics m.json then select -n 3") == "count 4"
    assert (tmp_path / "m.json").read_text().count('"totals"') == 3
    assert "-n is 3, but a launcher has started 2" in refusal("groupby jobs.csv -n 3", ranks=2)


@pytest.mark.parametrize("ranks", [None, 3])
def test_standard_input_is_read_once(run, ranks):
    given = {"stdin": FILES["jobs.csv"], "ranks": ranks}
    assert run("transform - --join projects.csv --on account --by faculty --agg count "
               "then select --columns n=row(),count", **given) == "n,count 0,3 1,1 2,3 3,3"
    assert run("select projects.csv --join - --on account --how anti", **given) == "account,faculty law,arts"


def test_names_of_keys_and_of_columns_that_are_no_expressions(run, tmp_path):
    (tmp_path / "birds.csv").write_text('Body Mass (g),"a,b",2021,x=y\n3750,p,1,5\n3799,p,2,5\n4100,q,4,5\n')
    assert run("groupby birds.csv --sort --agg sum:2021 --by", "bin(Body Mass (g),100)", "--by", "a,b",
               "--by", "x=y") == "bin(Body Mass (g),100),a,b,x=y,sum_2021 3700,p,5,3 4100,q,5,4"
    assert run("transform birds.csv --by", "kg=bin(Body Mass (g),1000)", "then", "select", "--columns",
               "kg,count") == "kg,count 3000,2 3000,2 4000,1"


def test_names_in_later_steps_find_the_header(run, tmp_path):
    (tmp_path / "titled.csv").write_text("Report,2026\naccount,colour\nchem,red\nbio,green\nmath,red\n")
    assert run("select titled.csv --limit 9 then transform then groupby --by colour --sort") == \
        "colour,count green,1 red,2"
    assert run("select jobs.csv --join titled.csv --on account --as t then groupby --by t.colour --sort") == \
        "t.colour,count green,1 red,3"


def test_a_decimal_comma_holds_in_later_steps(run, tmp_path):
    (tmp_path / "de.csv").write_text("k;x\n10,5;1,25\n9,5;2,5\n10,5;3\n")
    (tmp_path / "en.csv").write_text("k,y\n9.5,0.5\n10.5,2\n")
    source = "de.csv --decimal-comma"
    assert run(f"groupby {source} --by k --agg sum:x --sort") == "k,sum_x 9,5,2.5 10,5,4.25"
    assert run(f"groupby {source} --by k then groupby --agg s=sum:k*count") == "s 30.5"
    assert run(f"select {source} --order-by x:desc --limit 2") == "k,x 10.5,3 9.5,2.5"
    assert run(f"select {source} --order-by k then groupby --agg s=sum:number(x)") == "s 6.75"
    assert run(f"groupby {source} --join en.csv --on k --join-decimal-point --agg s=sum:x*y") == "s 9.75"


@pytest.mark.parametrize("step, result", [("groupby", "n 4"), ("transform --limit 1", "code,n 007,4")])
def test_codes_whose_first_word_comes_late_are_counted_as_written(run, refusal, tmp_path, step, result):
    text = "code\n" + "007\n7\n7.0\n" * 100_000 + "A7\nNA\n7\n"
    (tmp_path / "codes.csv").write_text(text)
    assert run(f"{step} codes.csv --agg n=count_distinct:code", ranks=2) == result
    assert "text(`code`)" in refusal(f"{step} - --agg n=count_distinct:code", stdin=text)


def test_the_last_step_may_be_a_numeric_job(run):
    assert run("groupby jobs.csv --by account --agg h=sum:hours then stats --columns h").split()[1] == \
        f"h,3,0,7,{63 ** 0.5},1,16"
    assert run("select jobs.csv --where id>1 then kmeans -k 1 --features id") == "cluster,size,id 0,3,3"


def test_a_bad_row_is_left_out_of_every_step(run, tmp_path):
    (tmp_path / "t.csv").write_text("k,x\na,1\na,12kg\nb,3\na,4\n")
    assert run('transform t.csv --bad-rows bad.csv --by k --order-by x then select --where k=="a" '
               "--columns count,y=x*2", ranks=2) == "count,y 2,2 2,8"
    assert [line[:8] for line in (tmp_path / "bad.csv").read_text().splitlines()[1:]] == ["t.csv,3,"]


@pytest.mark.parametrize("ranks", [None, 3])
def test_markers_among_numbers_match_nothing_but_namibia_does(run, tmp_path, ranks):
    (tmp_path / "a.csv").write_text("id,land,x\n1,DE,1\nNA,NA,2\n-999,FR,3\n")
    (tmp_path / "b.csv").write_text("key,code,y\n1,DE,4\nNA,NA,5\n-999,US,6\n")
    join = "select a.csv --missing -999 --columns x,y --order-by x --join b.csv --how inner --on"
    assert run(join, "id=key", ranks=ranks) == "x,y 1,4"
    assert run(join, "land=code", ranks=ranks) == "x,y 1,4 2,5"


def test_a_join_takes_the_files_of_a_glob(run, tmp_path):
    (tmp_path / "more.csv").write_text("account,faculty\nart,arts\n")
    assert run("groupby jobs.csv --join more.csv projects.csv --on account --by faculty --sort") == \
        "faculty,count life,1 science,3"


def test_there_is_one_output(refusal, tmp_path):
    assert "-o" in refusal("groupby jobs.csv --by account -o a.csv then select -o b.csv")
    assert not (tmp_path / "a.csv").exists() and not (tmp_path / "b.csv").exists()


def test_a_word_among_times_comes_last_when_the_latest_are_first(run, tmp_path):
    (tmp_path / "ends.csv").write_text("id,end\n1,2026-01-05\n2,Unknown\n3,2026-02-01\n")
    assert run("select ends.csv --order-by end:desc then select --columns id") == "id 3 1 2"


def test_an_unclear_date_stops_only_an_order_that_names_it(run, refusal, tmp_path):
    (tmp_path / "days.csv").write_text("n,day\n2,01/02/2026\n1,02/01/2026\n")
    assert "01/02/2026" in refusal("select days.csv --order-by day")
    assert run("select days.csv --order-by n") == "n,day 1,02/01/2026 2,01/02/2026"


def test_the_plan_names_a_column_once(fanin, run):
    plan = fanin(*"groupby jobs.csv --by hours --agg sum:hours --explain".split()).stdout
    assert plan.rstrip().endswith("jobs.csv: hours")


def test_order_by_tells_apart_long_texts_with_the_lowest_bytes(fanin, tmp_path):
    texts = sorted(start + end for start in ["word", "wordword", "w" * 300]
                   for end in ["", "\1", "\1\1", "\1z", "\2", "z" * 9, "z" * 8 + "\1"])
    (tmp_path / "in.csv").write_text("s,n\n" + "".join(f"{text},1\n" for text in reversed(texts)))
    assert [row[0] for row in fanin("select", "in.csv", "--order-by", "s").rows()[1:]] == texts
