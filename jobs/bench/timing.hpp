#pragma once

#include <mpi.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdio>
#include <limits>
#include <string>

namespace bench {

/// A count, which may be written as 1e8.
inline std::uint64_t count_of(const std::string& text) { return static_cast<std::uint64_t>(std::stod(text)); }

/// From the moment that all ranks have started to the moment that all have finished.
template <class Work>
double seconds_of(Work work) {
  MPI_Barrier(MPI_COMM_WORLD);
  const double start = MPI_Wtime();
  work();
  MPI_Barrier(MPI_COMM_WORLD);
  return MPI_Wtime() - start;
}

/// The median leaves out a first run that pays for touching fresh memory.
template <class Work>
double median_of_three(Work work) {
  std::array times{seconds_of(work), seconds_of(work), seconds_of(work)};
  std::ranges::sort(times);
  return times[1];
}

/// Rank 0 prints the line that the scripts read. `answer` is JSON.
inline void print_timing(double seconds, const std::string& answer = "null") {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == 0) std::printf("{\"seconds\": %.9f, \"answer\": %s}\n", seconds, answer.c_str());
}

}  // namespace bench
