#include "table/numeric/passes.hpp"

#include <fmt/core.h>

#include <bit>

#include "fanin/wording.hpp"
#include "table/rows/batches.hpp"

namespace fanin::table {
namespace {

/// The job may use half of the budget, beside the blocks, and a part of what the limit allows beyond it.
void check_memory(const detail::Node& node, std::size_t columns, MemoryNeeds needs) {
  constexpr std::size_t allowance = 24 << 20;
  constexpr std::size_t reader_bytes_per_column = 48 << 10;
  // One for each round of the tree, the one being filled, and copies on their way between ranks.
  const std::size_t accumulators = std::bit_width(static_cast<unsigned>(node.partitions())) + 3;
  const std::size_t bytes =
      columns * reader_bytes_per_column + needs.working_bytes + accumulators * needs.accumulator_bytes;
  if (bytes <= allowance + node.runtime().memory.budget().total / 2) return;
  throw detail::usage_error(
      fmt::format("for {}, this job needs a budget of at least {}", detail::counted(columns, "column"),
                  detail::setting("memory", fmt::format("{}M", (2 * (bytes - allowance) >> 20) + 1))));
}

}  // namespace

Passes::Passes(const OpenInput& open, const std::vector<io::ColumnRequest>& requests, int depth,
               MemoryNeeds needs)
    : node_(open(requests)), depth_(depth) {
  check_memory(*node_, requests.size(), needs);
}

void Passes::read(int partition, detail::FunctionRef<void(const io::Batch&)> visit) const {
  each_batch(*node_, partition, visit);
}

}  // namespace fanin::table
