#include <mpi.h>

#include <chrono>

// Takes the place of the standard library's clock, so that the metrics are in simulated time.
std::chrono::steady_clock::time_point std::chrono::steady_clock::now() noexcept {
  return time_point(duration_cast<duration>(std::chrono::duration<double>(MPI_Wtime())));
}
