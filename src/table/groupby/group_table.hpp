#pragma once

#include <optional>
#include <span>
#include <vector>

#include "fanin/combine/map_side.hpp"
#include "table/groupby/plan.hpp"

namespace fanin::table {

/// Some rows of borrowed columns.
struct Rows {
  std::size_t count;
  std::span<const io::Column> columns;
};

/// The engine's table for columns that are known only at run time.
///
/// In the values' section a record is the cells of the keys and of the inputs. In the combiners' section it
/// is the cells of the keys, a size, and the encoded states, the holistic ones first. A group's values may
/// fill several records, of which only the last has the bounded states.
class GroupTable final : public detail::CombineState {
 public:
  /// `last_key` is how the last key column is compared.
  GroupTable(std::size_t keys, Plan plan, Equality last_key = Equality::as_key);

  const Plan& plan() const { return plan_; }

  /// The map side. The columns are the keys, then the plan's inputs.
  void add(const Rows& rows, detail::MapSide& side, detail::Buckets& buckets);
  /// The reduce side, which uses the buckets up. `sink` gets the keys, then the plan's results.
  void reduce(detail::Buckets& buckets, int partition, detail::FunctionRef<void(const Rows&)> sink);
  /// The same for a few of the buckets, which it keeps. Hashes have chosen their groups, so that is a fair
  /// sample.
  void sample(detail::Buckets& buckets, int partition, detail::FunctionRef<void(const Rows&)> sink);

  std::size_t groups() const override { return map_.size(); }
  std::size_t bytes() const override;
  void clear() override;
  detail::CombineLimits limits(const detail::Budget& budget) const override;
  void drain(detail::Buckets& into) override;
  void absorb(detail::Section section, detail::ByteReader& block) override;
  void scatter(detail::Section section, detail::ByteReader& block, detail::Buckets& into) override;
  void finish() override;
  bool finish_in_passes(Replay replay) override;
  std::string too_large(const std::string& limit) const override;

 private:
  /// Decodes a batch into `cells_`, and notes where its records and their states start.
  std::size_t decode(detail::Section section, detail::ByteReader& block);
  void absorb(detail::Section section, detail::ByteReader& block, bool bounded_too);
  void merge(std::span<Group> groups, bool bounded_too);
  /// For one record, with `count` values from `first` on. Returns whether the group needs another.
  bool encode_states(Group group, std::size_t first, std::size_t count, detail::ByteBuffer& out);
  void choose_lists(std::size_t rows, detail::Section section, detail::Buckets& into,
                    detail::Buckets::Lists& lists) const;

  std::size_t keys_;
  Plan plan_;
  Equality last_key_;
  std::vector<State*> states_;  ///< The holistic ones first.
  KeyMap map_;
  CellRows cells_;
  std::array<Group, detail::batch_rows> groups_;
  std::array<const char*, detail::batch_rows + 1> record_starts_;
  std::vector<detail::ByteReader> encoded_states_;
  std::vector<io::ColumnBuffer> buffers_;
  std::vector<io::Column> columns_;
  std::optional<detail::FunctionRef<void(const Rows&)>> sink_;
};

}  // namespace fanin::table
