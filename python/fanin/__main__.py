"""`python -m fanin COMMAND`. An installed package also has each command as the program fanin-COMMAND."""
import argparse
import sys

from .commands.experiment.main import command as experiment
from .commands.report.main import command as report

COMMANDS = {"report": report, "experiment": experiment}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m fanin", usage="%(prog)s COMMAND ...",
                                     epilog="Each command has its own --help.")
    parser.add_argument("command", choices=COMMANDS, metavar="COMMAND",
                        help="report makes a page of a run's metrics; experiment runs a scaling experiment")
    name = parser.parse_args(sys.argv[1:2]).command
    sys.argv[:2] = [f"{parser.prog} {name}"]
    COMMANDS[name]()


if __name__ == "__main__":
    main()
