#include "table/groupby/run_moments.hpp"

#include "table/groupby/aggregate_set.hpp"

namespace fanin::table {

bool RunMoments::update(const GroupedRuns& rows, std::size_t input, std::size_t weight,
                        GroupField<Moments<1>>& moments) {
  // A group's rows are dealt out to this many sets of moments, which are then merged.
  constexpr std::size_t lanes = 16;
  weighted_ = weight != no_input;
  const io::Column& column = rows.inputs.columns[input];
  const std::optional<Reals> values = Reals::of(column);
  // Strips serve a single group without weights.
  if (!values || column.encoding != io::Encoding::flat || (rows.storage.size() == 1 && !weighted_))
    return false;
  if (!rows.ascending && rows.runs.size() * 4 * lanes > rows.inputs.rows) return false;
  if (weighted_ && !weights_.take(rows.inputs.columns[weight], rows.inputs)) return false;
  if (!weights_.magnitudes().within(moderate_weight) ||
      !magnitudes_in(column, rows.inputs.rows).within(moderate_value))
    return false;

  if (rows.ascending && !weighted_) {
    for (const auto [row, count, first, lines] : rows.runs)
      add_block_to_moments(values->from(row), {count, lines, rows.inputs.runs.length},
                           arrays(rows.storage, rows.base + first));
    return true;
  }
  const bool one_weight = !weights_.by_row();
  if (rows.ascending) {
    rows.each([&](std::size_t start, std::size_t length, Group first) {
      weights_.each_part(start, length, length,
                         [&](std::size_t row, std::size_t count, const double* weights) {
                           add_weighted_to_moments(values->from(row), weights, one_weight, count, SIZE_MAX,
                                                   arrays(rows.storage, first + (row - start)));
                         });
    });
    return true;
  }
  weights_.each_chunk(rows, [&](Group group, std::span<const Piece> pieces, std::size_t /*rows*/) {
    std::array<std::array<double, lanes>, 5> fields{};
    const MomentArrays dealt{fields[0].data(), fields[1].data(), fields[2].data(), fields[3].data(),
                             fields[4].data()};
    for (const auto [row, count, factors] : pieces) {
      if (weighted_) {
        add_weighted_to_moments(values->from(row), factors, one_weight, count, lanes - 1, dealt);
        continue;
      }
      add_block_to_moments(values->from(row), {lanes, count / lanes, lanes}, dealt);
      add_block_to_moments(values->from(row + count / lanes * lanes), {count % lanes}, dealt);
    }
    Moments<1>& own = moments.for_writing(rows.storage)[group];
    for (std::size_t lane = 0; lane < lanes; ++lane) own.merge(moments_at(dealt, lane));
  });
  return true;
}

MomentArrays RunMoments::arrays(GroupStorage& storage, Group first) {
  const auto field = [&](std::size_t index) { return fields_[index].array(storage) + first; };
  return {field(0), weighted_ ? field(1) : nullptr, field(2), field(3), field(4)};
}

Moments<1> RunMoments::moments_at(const MomentArrays& arrays, std::size_t index) const {
  const double weight = arrays.weight[index];
  return {weight,
          weighted_ ? arrays.weight_pairs[index] : weight * (weight - 1) / 2,
          {arrays.origin[index]},
          {arrays.mean[index]},
          {arrays.squares[index]}};
}

void RunMoments::flush(GroupStorage& storage, GroupField<Moments<1>>& moments) {
  if (!fields_[0].exists() || storage.size() == 0) return;
  const MomentArrays held = arrays(storage, 0);
  const auto merged = moments.for_writing(storage);
  for (std::size_t group = 0; group < storage.size(); ++group) merged[group].merge(moments_at(held, group));
  for (GroupField<double>& field : fields_) {
    if (field.exists()) std::fill_n(field.array(storage), storage.size(), 0);
  }
}

}  // namespace fanin::table
