// A tree action beside MPI's own reductions: tree (fanin | allreduce | reduce_bcast) (scalar | BYTES).
// `scalar` sums one number from each of 16 partitions, and BYTES one ready vector from each rank. The sum
// ends up on all ranks. It prints the median of many runs.

#include <fanin/fanin.hpp>
#include <numeric>
#include <vector>

#include "timing.hpp"

namespace {

using Vector = std::vector<double>;

fanin::Error wrong_call() {
  return fanin::Error(
      "usage: tree (fanin | allreduce) scalar, or tree (fanin | allreduce | reduce_bcast) BYTES",
      fanin::Error::Kind::usage);
}

/// `prepare` is not timed. A run lasts until its slowest rank is done.
template <class Prepare, class Work>
double median_seconds(std::size_t runs, Prepare prepare, Work work) {
  std::vector<double> seconds(runs);
  for (double& taken : seconds) {
    prepare();
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = MPI_Wtime();
    work();
    taken = MPI_Wtime() - start;
  }
  MPI_Allreduce(MPI_IN_PLACE, seconds.data(), static_cast<int>(runs), MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  std::ranges::sort(seconds);
  return seconds[runs / 2];
}

void time_scalar(fanin::Context& ctx, const std::string& method) {
  constexpr int partitions = 16;
  const auto numbers = ctx.range(0, partitions, partitions);
  long sum = 0;
  const auto by_tree = [&] { sum = numbers.tree_aggregate(0L, std::plus{}, std::plus{}); };
  const auto by_allreduce = [&] {
    sum = 0;
    for (int number = ctx.rank(); number < partitions; number += ctx.size()) sum += number;
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
  };
  if (method != "fanin" && method != "allreduce") throw wrong_call();
  const double seconds = median_seconds(
      5000, [] {}, [&] { method == "fanin" ? by_tree() : by_allreduce(); });
  bench::print_timing(seconds, std::to_string(sum));
}

/// All three work in place, which is MPI's fastest form.
void time_vector(fanin::Context& ctx, const std::string& method, std::size_t bytes) {
  const int count = static_cast<int>(std::max<std::size_t>(1, bytes / sizeof(double)));
  Vector vector(count);
  const auto partials =
      ctx.generate<Vector>(ctx.size(), [&](int /*index*/, auto& emit) { emit(std::move(vector)); });
  const auto add = fanin::elementwise(std::plus{});

  std::function<void()> work;
  if (method == "fanin") {
    work = [&] { vector = partials.tree_aggregate(Vector(), add, add, {.neutral_zero = true}); };
  } else if (method == "allreduce") {
    work = [&] { MPI_Allreduce(MPI_IN_PLACE, vector.data(), count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD); };
  } else if (method == "reduce_bcast") {
    work = [&] {
      MPI_Reduce(ctx.rank() == 0 ? MPI_IN_PLACE : vector.data(), vector.data(), count, MPI_DOUBLE, MPI_SUM, 0,
                 MPI_COMM_WORLD);
      MPI_Bcast(vector.data(), count, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    };
  } else {
    throw wrong_call();
  }
  const double seconds = median_seconds(
      std::clamp<std::size_t>((200 << 20) / (count * sizeof(double)), 9, 2000),
      [&] { std::iota(vector.begin(), vector.end(), ctx.rank()); }, work);
  bench::print_timing(seconds, std::to_string(std::accumulate(vector.begin(), vector.end(), 0.0)));
}

}  // namespace

int main(int argc, char** argv) {
  return fanin::run(argc, argv, [&](fanin::Context& ctx) {
    if (argc != 3) throw wrong_call();
    if (std::string(argv[2]) == "scalar") return time_scalar(ctx, argv[1]);
    time_vector(ctx, argv[1], bench::count_of(argv[2]));
  });
}
