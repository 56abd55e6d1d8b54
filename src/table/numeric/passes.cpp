#include "table/numeric/passes.hpp"

#include <algorithm>
#include <bit>

#include "fanin/wording.hpp"
#include "io/allowances.hpp"
#include "table/rows/batches.hpp"

namespace fanin::table {
namespace {

/// The job may use half of the budget, next to the block store, plus part of the allowance above the budget.
std::uint64_t budget_for_passes(std::size_t columns, MemoryNeeds needs, int partitions) {
  constexpr detail::Allowance allowance{24 << 20, 2};
  constexpr std::size_t reader_bytes_per_column = 48 << 10;
  // One for each round of the tree, the one being filled, and copies on their way between ranks.
  const std::size_t accumulators = std::bit_width(static_cast<unsigned>(partitions)) + 3;
  return allowance.budget_for(columns * reader_bytes_per_column + needs.working_bytes +
                              accumulators * needs.accumulator_bytes);
}

}  // namespace

Passes::Passes(const JobInput& input, const std::vector<io::ColumnRequest>& requests,
               std::optional<int> depth, MemoryNeeds needs)
    : depth_(depth) {
  const std::size_t columns = requests.size();
  const std::string subject = "for " + detail::counted(columns, "column") + ", this job";
  if (const std::uint64_t to_read = io::budget_to_read(columns); to_read > input.budget) {
    // The partitions are not known until the input is open, so the budget that is named allows for many.
    constexpr int many_partitions = 65'535;
    throw detail::budget_too_small(std::max(to_read, budget_for_passes(columns, needs, many_partitions)),
                                   subject);
  }
  node_ = input.open(requests);
  detail::require_budget(input.budget, budget_for_passes(columns, needs, node_->partitions()), subject);
}

void Passes::read(int partition, detail::FunctionRef<void(const io::Batch&)> visit) const {
  each_batch(*node_, partition, visit);
}

}  // namespace fanin::table
