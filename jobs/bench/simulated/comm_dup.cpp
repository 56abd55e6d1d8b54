#include <mpi.h>

// SMPI 3.32 leaves a rank's stopwatch running in this call, and so charges it for the simulation of all
// others.
int MPI_Comm_dup(MPI_Comm comm, MPI_Comm* newcomm) {
  smpi_bench_end();
  const int status = PMPI_Comm_dup(comm, newcomm);
  smpi_bench_begin();
  return status;
}
