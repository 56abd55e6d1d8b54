#pragma once

#include <memory>
#include <span>
#include <vector>

#include "comm/team.hpp"
#include "io/output/destination.hpp"

namespace fanin::io::output {

/// One format's share of the work of an `Output`.
class Writer {
 public:
  virtual ~Writer() = default;
  /// Local. `rows` is from 1 to `batch_rows`. A column's `float32` is that of its `OutputColumn`. In a
  /// folder, each `part` becomes a file.
  virtual void write(int part, std::size_t rows, std::span<const Column> columns) = 0;
  /// Runs inside `collectively`.
  virtual void commit() = 0;
  /// For a folder, or a destination that `can_grow`: calls `produce` for each of this rank's parts, writes
  /// them meanwhile, and commits. Returns false at once if the format must know all rows first.
  virtual bool commit_while_producing(const detail::Placement& /*parts*/,
                                      detail::FunctionRef<void(int)> /*produce*/) {
    return false;
  }
};

// The destination must outlive the writer.

std::unique_ptr<Writer> text_writer(const Destination& destination, const std::vector<OutputColumn>& columns);
std::unique_ptr<Writer> text_parts_writer(const Destination& destination,
                                          const std::vector<OutputColumn>& columns);
std::unique_ptr<Writer> pretty_writer(const Destination& destination,
                                      const std::vector<OutputColumn>& columns);

/// Collective. Merges every rank's `values`, element by element and in the order of the ranks. `merge` must
/// be associative.
template <class T, class Merge>
void merge_over_ranks(detail::Communicator& comm, std::vector<T>& values, Merge merge) {
  static_assert(std::is_trivially_copyable_v<T>);
  const auto add = [&](std::string& earlier, const std::string& later) {
    for (std::size_t at = 0; at < earlier.size(); at += sizeof(T)) {
      T value = detail::load<T>(&earlier[at]);
      merge(value, detail::load<T>(&later[at]));
      detail::store(&earlier[at], value);
    }
  };
  std::string own(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T));
  detail::Team::of_all(comm).merge(own, add);
  detail::ByteBuffer merged(own);
  comm.broadcast(merged, 0);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = detail::load<T>(merged.data() + i * sizeof(T));
}

}  // namespace fanin::io::output
