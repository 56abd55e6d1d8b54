// The jobs of the scaling experiments, which take their times from the metrics file. They print their
// answers.
//   sweep reduce ROWS KEYS COMBINE     reduce_by_key of generated pairs; COMBINE is 1 or 0
//   sweep tree BYTES DEPTH             one accumulator per rank; DEPTH may be auto, elementwise or MPI_Reduce

#include <numeric>

#include "pairs.hpp"

namespace {

using Sums = std::vector<double>;

void reduce(const fanin::Context& ctx, std::uint64_t rows, std::uint64_t keys, bool combine) {
  bench::Checksum sum;
  bench::random_pairs(ctx, rows, keys, ctx.size())
      .reduce_by_key(std::plus<>(), {.map_side_combine = combine})
      .for_each([&](const bench::Pair& pair) { sum.add(pair.first, {pair.second}); });
  const std::string answer = sum.total();
  if (ctx.rank() == 0) std::cout << answer << '\n';
}

/// Like a tree action, it leaves the sum on every rank. It is recorded as a stage, to be timed like one.
Sums mpi_reduce(const fanin::Context& ctx, const Sums& zero) {
  fanin::detail::session_of(ctx)->runtime.recorder.begin_stage("MPI_Reduce");
  Sums own = zero;
  own[ctx.rank() % own.size()] += ctx.rank();
  const int count = static_cast<int>(own.size());
  MPI_Reduce(ctx.rank() == 0 ? MPI_IN_PLACE : own.data(), own.data(), count, MPI_DOUBLE, MPI_SUM, 0,
             MPI_COMM_WORLD);
  MPI_Bcast(own.data(), count, MPI_DOUBLE, 0, MPI_COMM_WORLD);
  fanin::detail::session_of(ctx)->runtime.recorder.end_stage();
  return own;
}

Sums tree_sum(const fanin::Context& ctx, const Sums& zero, const std::string& depth) {
  const auto numbers = ctx.range(0, ctx.size(), ctx.size());
  const auto add = [](Sums& sums, std::int64_t number) {
    sums[number % sums.size()] += static_cast<double>(number);
  };
  const auto merge = [](Sums& sums, const Sums& more) {
    std::ranges::transform(sums, more, sums.begin(), std::plus<>());
  };
  MPI_Barrier(MPI_COMM_WORLD);
  if (depth == "MPI_Reduce") return mpi_reduce(ctx, zero);
  if (depth == "elementwise")
    return numbers.tree_aggregate(zero, add, fanin::elementwise(std::plus<>()), {.neutral_zero = true});
  if (depth == "auto") return numbers.tree_aggregate(zero, add, merge, {.neutral_zero = true});
  return numbers.tree_aggregate(zero, add, merge, {.depth = std::stoi(depth), .neutral_zero = true});
}

/// Real ranks repeat it, because the first run also opens connections and touches fresh memory.
void tree(const fanin::Context& ctx, std::uint64_t bytes, const std::string& depth) {
#ifdef SMPI_H
  const int runs = 1;
#else
  const int runs = bytes <= 100'000 ? 21 : 5;
#endif
  const Sums zero(std::max<std::uint64_t>(1, bytes / sizeof(double)));
  Sums sums;
  for (int run = 0; run < runs; ++run) sums = tree_sum(ctx, zero, depth);
  if (ctx.rank() == 0) std::cout << static_cast<std::int64_t>(std::reduce(sums.begin(), sums.end())) << '\n';
}

void sweep(const std::vector<std::string>& arguments) {
  const fanin::Context ctx(MPI_COMM_WORLD);
  if (arguments.size() == 4 && arguments[0] == "reduce") {
    reduce(ctx, bench::count_of(arguments[1]), bench::count_of(arguments[2]), arguments[3] == "1");
  } else if (arguments.size() == 3 && arguments[0] == "tree") {
    tree(ctx, bench::count_of(arguments[1]), arguments[2]);
  } else {
    throw fanin::Error("usage: sweep reduce ROWS KEYS COMBINE, or sweep tree BYTES DEPTH");
  }
  ctx.write_metrics();
}

}  // namespace

// It does without `fanin::run`, whose signal handlers simulated ranks would have to share.
int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  try {
    sweep({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::cerr << "sweep: " << error.what() << '\n';
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  MPI_Finalize();
}
