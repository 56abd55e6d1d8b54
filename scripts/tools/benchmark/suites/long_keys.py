"""The questions from CSV, with skewed and often quoted keys of 30 to 100 bytes."""
from tools.benchmark import tables
from tools.benchmark.queries import questions

CASES = questions(tables.csv("--keys", "long"))
