#pragma once

#include "fanin/exact_sum.hpp"
#include "table/groupby/partial_sums.hpp"
#include "table/groupby/run_weights.hpp"

namespace fanin::table {

struct ValueCounts;

/// Products that are to be summed.
struct Terms {
  Reals values;
  Magnitudes of_values;
  const RunWeights* weights = nullptr;  ///< Without them, the terms are the values.
};

/// The tiers of `ExactSum`, each on its own. Before those come plain doubles, which need no test on each
/// addition: one for float32 values, or two for the upper and the lower parts of doubles.
class Sums final : public BoundedState {
 public:
  explicit Sums(std::size_t input) : input_(input) {}

  /// After `finish`.
  detail::SumParts operator[](std::size_t group) const {
    return {wholes_[group], floats_.exists() ? floats_[group] : plain_sum(group), wides_.find(group)};
  }

  /// Writes some groups' sums, or their means, and returns whether it could: all must be integers or all
  /// floats, and none may need the widest tier. After `finish`.
  bool fill_plainly(std::size_t first, std::size_t count, const ValueCounts& values, bool as_means,
                    io::ColumnBuffer& column) const;

  void add(double number, Group group, GroupStorage& storage) {
    floats_.for_writing(storage)[group].add(number, [&]() -> auto& { return wides_.get(group, storage); });
  }
  // These two add `value(i)` to group `first + i`. `apart` is as in `GroupField::for_writing`.
  template <class Value>
  void add_integers(Group first, std::size_t groups, GroupStorage& storage, bool apart, Value value) {
    const auto sums = wholes_.for_writing(storage, apart);
    for (Group group = first; group < first + groups; ++group)
      detail::add_whole(sums[group], value(group - first),
                        [&]() -> auto& { return wides_.get(group, storage); });
  }
  template <class Value>
  void add_floats(Group first, std::size_t groups, GroupStorage& storage, bool apart, Value value) {
    const auto sums = floats_.for_writing(storage, apart);
    for (Group group = first; group < first + groups; ++group) {
      const detail::TwoDoubles more = value(group - first);
      if (!more.used()) continue;
      const auto wide = [&]() -> auto& { return wides_.get(group, storage); };
      sums[group].add(more.high, wide);
      sums[group].add(more.low, wide);
    }
  }
  /// Adds the terms of some pieces, which have `rows` rows together, to one group.
  void add_terms(const Terms& terms, std::span<const Piece> pieces, std::size_t rows, Group group,
                 GroupStorage& storage);
  /// Prepares `add_each` for a batch of ascending runs, whose values have these magnitudes.
  void start_each(const Magnitudes& magnitudes, bool narrow, const GroupedRuns& rows);
  /// Adds each value to its own group, from `first` on.
  void add_each(Reals values, const Block& block, Group first, GroupStorage& storage);

  std::size_t bytes() const override { return wides_.bytes(); }
  void clear() override;
  bool is_sum() const override { return true; }
  void update(const GroupedBatch& rows) override;
  bool update_runs(const GroupedRuns& rows) override;
  void finish(GroupStorage& storage) override;
  void encode(Group group, detail::ByteBuffer& out) const override;
  void merge(const GroupedBatch& rows, std::span<detail::ByteReader> encoded) override;
  void export_groups(std::span<const Group> groups, detail::ByteBuffer& out) const override;
  void import_groups(std::span<const Group> groups, GroupStorage& storage, detail::ByteReader& in) override;

 private:
  /// What may still be added to each plain sum without rounding.
  struct Allowed {
    SumPlan plan;
    int top = 0;  ///< As in `SumPlan::of`.
    int bottom = 0;
    std::uint64_t additions = 0;
    int seen_top = 0;  ///< Of the values that it was made for.
    int seen_bottom = 0;
  };

  /// The most additions that a plan of one or two parts allows, with some room for values beyond these.
  static std::optional<Allowed> allow(int top, int bottom, std::uint64_t least_additions);
  void add_rows(const GroupedBatch& rows, io::Column column);
  void add_narrow_rows(const GroupedBatch& rows, const io::Number* numbers);
  detail::TwoDoubles plain_sum(std::size_t group) const { return {uppers_[group], lowers_[group]}; }
  /// Moves the plain sums to the next tier.
  void flush_plain_sums(GroupStorage& storage);
  void add_integers(const io::Column& column, std::size_t count, Group group, GroupStorage& storage);
  void add_floats(detail::TwoDoubles floats, Group group, GroupStorage& storage);

  std::size_t input_;
  GroupField<double> uppers_{-0.0};  ///< As in `TwoDoubles`, -0.0 marks a sum without floats.
  GroupField<double> lowers_;
  bool has_plain_sums_ = false;
  Allowed allowed_;
  bool adds_plainly_ = false;           ///< In the current batch of ascending runs.
  std::uint64_t rows_since_flush_ = 0;  ///< Of such batches.
  bool narrow_sums_round_ = false;  ///< One double has turned out too short for this input's float32 sums.
  GroupField<std::int64_t> wholes_;
  GroupField<detail::TwoDoubles> floats_;
  PartialSums* partial_sums_ = nullptr;  ///< If they have been used.
  PartialSums::Account integer_account_{*this, io::Kind::integer};
  PartialSums::Account float_account_{*this, io::Kind::real};
  RareValues<detail::WideSum> wides_;
  RunWeights unit_weights_;
};

}  // namespace fanin::table
