"""The manual page and the shells' completions, which the program makes from its options."""
import os
import re
import subprocess

import pytest

from conftest import BUILD, ROOT

SCRIPTS = ROOT / "jobs/completions"
COMMANDS = [["groupby"], ["transform"], ["select"], ["wordcount"], ["stats"], ["logreg"], ["kmeans"],
            ["schema"], ["generate", "table"], ["generate", "text"]]


def completed(fanin, *words):
    kind, *lines = fanin("__complete", *words).stdout.splitlines()
    return [line.split("\t")[0] for line in lines] if kind == "words" else kind


@pytest.mark.parametrize("words, expected", [
    (["gr"], ["groupby"]),
    (["-n", "4", "ge"], ["generate"]),
    (["generate", "t"], ["table", "text"]),
    (["groupby", ""], "files"),
    (["groupby", "a.csv", "--ag"], ["--agg"]),
    (["groupby", "a.csv", "--by", ""], []),
    (["groupby", "a.csv", "--sort", ""], "files"),
    (["groupby", "a.csv", "-o", "res"], "files"),
    (["groupby", "a.csv", "--scratch", "=", ""], "folders"),
    (["groupby", "a.csv", "--quotes", ""], ["csv", "none"]),
    (["groupby", "a.csv", "then", "s"], ["select", "stats"]),
    (["select", "a.csv", "--del"], ["--delimiter"]),
    (["select", "a.csv", "then", "groupby", "--del"], []),
    (["select", "a.csv", "then", "groupby", "--ag"], ["--agg"]),
])
def test_what_may_follow(fanin, words, expected):
    assert completed(fanin, *words) == expected


@pytest.mark.parametrize("command", COMMANDS, ids=" ".join)
def test_every_option_of_the_help_is_completed_and_in_the_manual_page(fanin, command):
    help_text = fanin(*command, "--help").stdout.split("Examples:")[0]
    options = set(re.findall(r"^ {2,10}(?:-\w, *)?(--[\w-]+)", help_text, re.MULTILINE))
    assert "--help" in options and options <= set(completed(fanin, *command, "--"))
    page = (BUILD / "jobs/fanin.1").read_text().replace("\\-", "-").replace("\\&", "")
    section = page.split(f".SH fanin {' '.join(command)}\n")[1].split("\n.SH ")[0]
    assert options - {"--help"} <= set(re.findall(r"(--[\w-]+)\\fR", section))


@pytest.mark.parametrize("line, expected", [("fanin gr", "groupby"),
                                            ("fanin select a.csv --quotes n", "none"),
                                            ("fanin select $(touch${IFS}ran) --lim", "--limit")])
def test_bash(fanin, tmp_path, line, expected):
    script = ('source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); '
              '_fanin "$1" "${COMP_WORDS[-1]}"; echo "${COMPREPLY[@]}"')
    shown = subprocess.check_output(["bash", "-c", script, SCRIPTS / "fanin.bash", *line.split()], text=True,
                                    cwd=tmp_path, env={**os.environ, "PATH": f"{BUILD}:{os.environ['PATH']}"})
    assert shown == expected + "\n" and not (tmp_path / "ran").exists()
