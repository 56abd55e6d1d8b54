#include "table/rows/execution.hpp"

#include <fmt/format.h>

#include "dataset/checkpoint_folder.hpp"
#include "io/allowances.hpp"

namespace fanin::table {

Execution::Execution(std::shared_ptr<detail::Session> session, Purpose purpose, std::string checkpoint)
    : session_(std::move(session)),
      purpose_(purpose),
      checkpoint_(std::move(checkpoint)),
      broadcast_room_(runtime().memory.budget().total / 10) {}

void Execution::describe(int depth, const std::string& line) {
  if (only_explains())
    plan_ += std::string(2 * static_cast<std::size_t>(depth), ' ') + detail::printable(line) + '\n';
}

std::string Execution::checkpoint_of(int stage) const {
  return stage == 0 ? checkpoint_ : fmt::format("{}/fanin-stage-{}", checkpoint_, stage);
}

std::string Execution::next_checkpoint() {
  return checkpoint_.empty() ? std::string() : checkpoint_of(stages_++);
}

std::string Execution::next_checkpoint(const detail::Node& input) {
  const std::string folder = next_checkpoint();
  return input.follows_shuffle() ? std::string() : folder;
}

void Execution::remove_checkpoints() const {
  for (int stage = stages_; stage-- > 0;) detail::CheckpointFolder::remove(runtime(), checkpoint_of(stage));
}

bool Execution::reserve_broadcast(std::uint64_t bytes) {
  if (bytes > broadcast_room_) return false;
  broadcast_room_ -= bytes;
  return true;
}

// Each column has batch buffers outside the budget's shares. Those of a few hundred fit the allowance.
void Execution::check_width(std::size_t columns, std::size_t column_bytes) const {
  constexpr detail::Allowance allowance{24 << 20, 8};
  const std::uint64_t needed = allowance.budget_for(columns * column_bytes);
  if (needed <= runtime().memory.budget().total) return;
  throw detail::budget_too_small(std::max(needed, io::budget_to_read(columns)),
                                 fmt::format("a result of {} columns", columns));
}

void Execution::count_expression_steps(std::size_t steps) {
  constexpr std::size_t allowed_steps = 1200;
  constexpr std::size_t step_bytes = 40 << 10;
  expression_steps_ += steps;
  const std::size_t most = allowed_steps + runtime().memory.budget().total / 8 / step_bytes;
  if (expression_steps_ <= most) return;
  throw detail::usage_error(
      fmt::format("the expressions have more than {} terms in all: raise {}, by 1M for every 3 more", most,
                  detail::setting("memory")));
}

}  // namespace fanin::table
