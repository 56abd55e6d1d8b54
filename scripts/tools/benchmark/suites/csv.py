"""db-benchmark's questions and three harder cases, from CSV."""
from tools.benchmark import tables
from tools.benchmark.hard_cases import hard_cases
from tools.benchmark.queries import questions

CASES = questions(tables.csv(), further=True) | hard_cases(hdf5=False)
