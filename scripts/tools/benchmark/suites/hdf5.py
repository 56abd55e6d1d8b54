"""db-benchmark's questions and three harder cases, from HDF5 against uncompressed Parquet."""
from tools.benchmark import tables
from tools.benchmark.hard_cases import hard_cases
from tools.benchmark.queries import questions

CASES = questions(tables.hdf5, further=True) | hard_cases(hdf5=True)
