"""The questions from HDF5, against uncompressed Parquet."""
from tools.benchmark import tables
from tools.benchmark.queries import questions

CASES = questions(tables.hdf5)
