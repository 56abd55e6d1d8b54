"""The questions from CSV, sorted by key."""
from tools.benchmark import tables
from tools.benchmark.queries import questions

CASES = questions(tables.csv("--sorted"))
