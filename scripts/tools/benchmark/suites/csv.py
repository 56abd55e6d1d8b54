"""db-benchmark's questions, from CSV."""
from tools.benchmark import tables
from tools.benchmark.queries import questions

CASES = questions(tables.csv())
