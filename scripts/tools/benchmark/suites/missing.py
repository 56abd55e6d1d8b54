"""The questions from CSV, with 5% of the values missing."""
from tools.benchmark import tables
from tools.benchmark.queries import questions

CASES = questions(tables.csv("--missing", "5"))
