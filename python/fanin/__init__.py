"""Aggregates, joins and sorts tables from files and arrays, on any number of MPI ranks.

    import fanin

    gas = fanin.read("snap/", table="/PartType0")
    halos = gas.where("Density>1").group_by(["Halo"], ["M=sum:Masses"]).to_pandas()

Run the script alone, or under mpirun or srun, where every rank must make the same calls. Importing the
package starts nothing: MPI starts with the first table, unless mpi4py has started it.
"""
from ._context import Context, from_arrays, from_arrow, rank, read, read_table, size
from ._error import Error
from ._table import ArrowStream, Column, Table
from ._values import Batch

__all__ = ["ArrowStream", "Batch", "Column", "Context", "Error", "Table", "from_arrays", "from_arrow", "rank",
           "read", "read_table", "size"]


def __getattr__(name: str) -> str:
    if name != "__version__":
        raise AttributeError(f"module 'fanin' has no attribute {name!r}")
    from ._native import library
    return str(library().fanin_version().decode())
