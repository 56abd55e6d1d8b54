"""The questions from CSV, with 10 groups in place of 100."""
from tools.benchmark import tables
from tools.benchmark.queries import questions

CASES = questions(tables.csv("--groups", "10"))
