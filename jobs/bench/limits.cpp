// What the machine can do without fanin: limits [read FILE | alltoallv BYTES].
// With no arguments it is an empty MPI program.

#include <filesystem>
#include <fstream>
#include <vector>

#include "timing.hpp"

namespace {

/// Each rank reads its share into a buffer that stays in cache.
double read_share(const std::string& path, int rank, int ranks) {
  const std::uint64_t size = std::filesystem::file_size(path);
  std::vector<char> buffer(256 << 10);
  return bench::seconds_of([&] {
    std::ifstream file(path, std::ios::binary);
    std::uint64_t at = size * rank / ranks;
    file.seekg(static_cast<std::streamoff>(at));
    for (; at < size * (rank + 1) / ranks; at += buffer.size()) file.read(buffer.data(), std::ssize(buffer));
  });
}

/// `bytes` in all, in equal parts between every two ranks, with the fastest of three message sizes.
double exchange(std::uint64_t bytes, int ranks) {
  const std::uint64_t per_pair = std::max<std::uint64_t>(1, bytes / ranks / ranks);
  double best = std::numeric_limits<double>::infinity();
  for (const std::uint64_t most : {128 << 10, 1 << 20, 8 << 20}) {
    const std::uint64_t rounds = (per_pair + most - 1) / most;
    const std::vector<int> counts(ranks, static_cast<int>(per_pair / rounds));
    std::vector<int> starts(ranks);
    for (int rank = 1; rank < ranks; ++rank) starts[rank] = starts[rank - 1] + counts[rank];
    std::vector<char> send(per_pair / rounds * ranks, 1);
    std::vector<char> receive(send.size());
    best = std::min(best, bench::seconds_of([&] {
                      for (std::uint64_t round = 0; round < rounds; ++round) {
                        MPI_Alltoallv(send.data(), counts.data(), starts.data(), MPI_BYTE, receive.data(),
                                      counts.data(), starts.data(), MPI_BYTE, MPI_COMM_WORLD);
                      }
                    }));
  }
  return best;
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const std::string job = argc == 3 ? argv[1] : "";
  int status = 0;
  if (argc == 1) {
    bench::print_timing(0);
  } else if (job == "read") {
    bench::print_timing(read_share(argv[2], rank, ranks));
  } else if (job == "alltoallv") {
    bench::print_timing(exchange(bench::count_of(argv[2]), ranks));
  } else {
    std::fputs("usage: limits [read FILE | alltoallv BYTES]\n", stderr);
    status = 2;
  }
  MPI_Finalize();
  return status;
}
