#include <mpi.h>

// The library waits by calling this in a loop. In simulation that would never end, because the clock stands
// still while a rank can run.
int MPI_Testany(int count, MPI_Request requests[], int* index, int* flag, MPI_Status* status) {
  *flag = 1;
  return MPI_Waitany(count, requests, index, status);
}
