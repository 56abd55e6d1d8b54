#pragma once

#include "fanin/exact_sum.hpp"
#include "table/groupby/few_sums.hpp"
#include "table/groupby/run_weights.hpp"

namespace fanin::table {

/// Products that are to be summed.
struct Terms {
  Reals values;
  Magnitudes of_values;
  const RunWeights* weights = nullptr;  ///< Without them, the terms are the values.
};

/// The tiers of `ExactSum`, each on its own. Before those comes one for float32 values: a single double,
/// which mostly holds their sum exactly.
class Sums final : public BoundedState {
 public:
  explicit Sums(std::size_t input) : input_(input) {}

  /// After `finish`.
  detail::SumParts operator[](std::size_t group) const {
    return {wholes_[group], floats_.exists() ? floats_[group] : detail::TwoDoubles{narrow_[group]},
            wides_.find(group)};
  }

  void add(double number, Group group, GroupStorage& storage) {
    floats_.for_writing(storage)[group].add(number, [&]() -> auto& { return wides_.get(group, storage); });
  }
  /// Adds the terms of some pieces, which have `rows` rows together, to one group.
  void add_terms(const Terms& terms, std::span<const Piece> pieces, std::size_t rows, Group group,
                 GroupStorage& storage);
  /// Adds each value to its own group, from `first` on.
  void add_each(Reals values, std::size_t count, Group first, GroupStorage& storage);

  std::size_t bytes() const override { return few_.bytes() + wides_.bytes(); }
  void clear() override;
  void update(const GroupedBatch& rows) override;
  bool update_runs(const GroupedRuns& rows) override;
  void finish(GroupStorage& storage) override;
  void encode(Group group, detail::ByteBuffer& out) const override;
  void merge(const GroupedBatch& rows, std::span<detail::ByteReader> encoded) override;
  void export_groups(std::span<const Group> groups, detail::ByteBuffer& out) const override;
  void import_groups(std::span<const Group> groups, GroupStorage& storage, detail::ByteReader& in) override;

 private:
  void add_rows(const GroupedBatch& rows, io::Column column);
  void add_narrow_rows(const GroupedBatch& rows, const io::Column& column);
  /// For a value that the first tier cannot hold. If those are common, it is no longer used.
  void pass_narrow_tier(double number, Group group, GroupStorage& storage);
  void add_integers(const io::Column& column, std::size_t count, Group group, GroupStorage& storage);
  void add_floats(detail::TwoDoubles floats, Group group, GroupStorage& storage);
  void add_floats(std::span<const detail::TwoDoubles> by_group, GroupStorage& storage);

  std::size_t input_;
  GroupField<double> narrow_{-0.0};  ///< As in `TwoDoubles`, -0.0 marks a sum without floats.
  std::int64_t narrow_credit_ =
      1024;  ///< It grows with each value offered to that tier, and falls if it fails.
  GroupField<std::int64_t> wholes_;
  GroupField<detail::TwoDoubles> floats_;
  FewSums few_;  ///< Floats on their way there.
  RareValues<detail::WideSum> wides_;
  RunWeights unit_weights_;
};

}  // namespace fanin::table
