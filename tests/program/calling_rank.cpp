// calling_rank WHEN COMMAND: an MPI program whose ranks each run a shell command, with their rank in $RANK.
// WHEN is "during" or "after" their use of MPI. They add up the commands' failures, which shows that MPI
// still works.

#include <mpi.h>

#include <cstdlib>
#include <string>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const bool during = std::string(argv[1]) == "during";
  const std::string command = "RANK=" + std::to_string(rank) + "; " + argv[2];
  const auto fails = [&] { return std::system(command.c_str()) != 0; };  // NOLINT(cert-env33-c)
  int failures = during && fails() ? 1 : 0;
  MPI_Allreduce(MPI_IN_PLACE, &failures, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  MPI_Finalize();
  return !during && fails() ? 1 : failures;
}
