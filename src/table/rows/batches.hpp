#pragma once

#include <span>
#include <string>
#include <vector>

#include "fanin/detail/dataset/files.hpp"
#include "io/encoding/flatten.hpp"

// Nodes whose records are `io::Batch`es, one at a time. The batches may be encoded.

namespace fanin::table {

using VisitBatch = detail::FunctionRef<void(const io::Batch&)>;

inline void emit_batch(detail::Sink sink, io::Batch batch) { sink(std::span(&batch, 1)); }

inline void each_encoded_batch(detail::Node& node, int partition, VisitBatch visit) {
  node.each_batch<io::Batch>(partition, [&](std::span<io::Batch> batches) { visit(batches.front()); });
}

/// `visit` gets plain batches.
inline void each_batch(detail::Node& node, int partition, VisitBatch visit) {
  io::BatchFlattener flatten;
  each_encoded_batch(node, partition, [&](const io::Batch& batch) { flatten(batch, visit); });
}

/// A narrow node. `transform(batch, visit)` takes encoded batches, and passes any number to `visit`.
template <class Transform>
detail::NodePtr transformed(const detail::NodePtr& input, const char* name, Transform transform) {
  return detail::narrow_node(
      input, name, false,
      [transform = std::move(transform)](detail::Node& self, int partition, detail::Sink sink) mutable {
        const auto hand_on = [&](const io::Batch& batch) { emit_batch(sink, batch); };
        each_encoded_batch(self.parent(), partition,
                           [&](const io::Batch& batch) { transform(batch, VisitBatch(hand_on)); });
      });
}

/// The rows of `input` in plain batches.
detail::NodePtr flattened(const detail::NodePtr& input);

detail::NodePtr batch_source(const std::shared_ptr<detail::Session>& session,
                             const std::shared_ptr<io::TableSource>& source,
                             detail::Dealing dealing = detail::Dealing::in_blocks);

/// 0, 1, 2, ...
std::vector<std::size_t> first_positions(std::size_t count);

/// The columns of `input` at these positions.
detail::NodePtr picked(const detail::NodePtr& input, std::vector<std::size_t> positions);

/// Adds a last column that counts the rows of each partition, from `first(partition)` on.
detail::NodePtr numbered(const detail::NodePtr& input, std::function<std::uint64_t(int)> first);

/// The origin of rows that no longer have a place in a file.
class ResultOrigin final : public io::Origin {
 public:
  /// `place` is for messages, such as "the result of group_by".
  explicit ResultOrigin(std::string place, io::CellFormat format = {})
      : place_(std::move(place)), format_(std::move(format)) {}

  const std::string& path() const override { return place_; }
  std::string locate(std::size_t /*row*/) const override { return place_; }
  const io::CellFormat& cell_format() const override { return format_; }

 private:
  std::string place_;
  io::CellFormat format_;
};

}  // namespace fanin::table
