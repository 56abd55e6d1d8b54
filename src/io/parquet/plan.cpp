#include "io/parquet/plan.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "fanin/detail/base/partitions.hpp"
#include "fanin/detail/codec/codec.hpp"
#include "io/parquet/fault.hpp"
#include "io/parquet/pruning.hpp"

namespace fanin::io::parquet {
namespace {

std::uint64_t tiles_of(const FilePlan::Group& group) {
  constexpr std::uint64_t tile_rows = 1 << 17;
  return (group.rows + tile_rows - 1) / tile_rows;
}

/// Plans this rank's share of the files.
class FileSurvey {
 public:
  FileSurvey(FileSet& files, const Selection& selection, RowFilter* filter)
      : lacking(selection.feeds().size()), files_(files), selection_(selection), filter_(filter) {
    const auto is_read = [&](const TableColumn& column) {
      return column.key != nullptr ||
             std::ranges::count(selection.choices(), &column, &Selection::Choice::column) != 0;
    };
    reads_all_ = std::ranges::all_of(selection.catalog().columns(), is_read);
  }

  FilePlan plan(std::size_t index) {
    const InputFile& file = files_.list()[index];
    const bool keeps_cuts = filter_ == nullptr || filter_->keeps_cuts;
    if (!keeps_cuts && !may_pass(*filter_, selection_, file)) return {};
    const std::shared_ptr<const Footer> footer = files_.footer(index);
    const std::vector<FeedSource> sources = selection_.sources_in(*footer, file);
    const std::vector<bool> passes =
        filter_ != nullptr ? may_pass(*filter_, selection_, file, *footer, sources, files_.budget())
                           : std::vector<bool>(footer->row_groups.size(), true);
    FilePlan plan;
    double weight = 0;
    for (std::uint32_t group = 0; group < passes.size(); ++group) {
      const std::uint64_t rows = footer->row_groups[group].num_rows;
      if (rows == 0 || (!passes[group] && !keeps_cuts)) continue;
      plan.groups.push_back({group, passes[group] ? 0U : 1U, rows});
      weight += decoded_bytes(*footer, group, sources, index);
    }
    // A damaged footer must not call for millions of partitions.
    constexpr double best_compression = 1000;
    plan.weight =
        static_cast<std::uint64_t>(std::min(weight, best_compression * static_cast<double>(file.size)));
    if (!plan.groups.empty()) note_other_columns(*footer, sources, index);
    return plan;
  }

  std::vector<std::uint64_t> lacking;  ///< For each feed, the files that do not have it.
  std::string unlisted;                ///< A column that a job on all columns leaves out.

 private:
  double decoded_bytes(const Footer& footer, std::size_t group, std::span<const FeedSource> sources,
                       std::size_t file) const {
    const auto rows = static_cast<double>(footer.row_groups[group].num_rows);
    double bytes = 0;
    for (const FeedSource& source : sources) {
      if (source.leaf == nullptr) continue;
      const ColumnMetaData& chunk = *at_place([&] { return place_of(files_.name(file), source.leaf->name); },
                                              [&] { return &footer.chunk(group, *source.leaf); });
      bytes += std::max(static_cast<double>(chunk.total_uncompressed_size),
                        static_cast<double>(chunk.num_values) * sizeof(Number));
    }
    // Where no page is read, the count of rows has no other witness.
    if (bytes == 0 && !footer.leaves.empty() && footer.leaves.front().refusal.empty())
      footer.chunk(group, footer.leaves.front());
    return std::max(bytes, rows);
  }

  void note_other_columns(const Footer& footer, std::span<const FeedSource> sources, std::size_t file) {
    const auto field_of = [&](const Leaf& leaf) {
      return selection_.catalog().field_of(leaf, footer.leaves);
    };
    for (std::size_t feed = 0; feed < sources.size(); ++feed) {
      if (sources[feed].leaf != nullptr) continue;
      lacking[feed] +=
          std::ranges::count(footer.leaves, selection_.feeds()[feed].field, field_of) == 0 ? 1 : 0;
    }
    if (!reads_all_ || !unlisted.empty()) return;
    if (const auto other = std::ranges::find(footer.leaves, nullptr, field_of); other != footer.leaves.end())
      unlisted = place_of(files_.name(file), other->name);
  }

  FileSet& files_;
  const Selection& selection_;
  RowFilter* filter_;
  bool reads_all_;
};

void note_differences(detail::Runtime& runtime, FileSurvey& survey, const Selection& selection) {
  if (!survey.lacking.empty()) runtime.comm.sum(survey.lacking);
  for (std::size_t feed = 0; feed < survey.lacking.size() && runtime.comm.rank() == 0; ++feed) {
    if (survey.lacking[feed] == 0) continue;
    runtime.note(fmt::format("column {} is not in {} of the files, so it is missing in their rows",
                             detail::in_quotes(selection.feeds()[feed].field->name), survey.lacking[feed]));
  }
  const int rank = runtime.comm.rank();
  if (runtime.comm.min(survey.unlisted.empty() ? runtime.comm.size() : rank) ==
      static_cast<std::uint64_t>(rank))
    runtime.note(survey.unlisted + " is not in the first or the last file, and is read only if it is named");
}

}  // namespace

FileExtent FilePlan::extent() const {
  std::uint64_t tiles = 0;
  for (const Group& group : groups) tiles += tiles_of(group);
  return {weight, tiles};
}

std::vector<RowRange> FilePlan::ranges(const Slice& slice) const {
  std::vector<RowRange> ranges;
  std::uint64_t first_tile = 0;
  for (const Group& group : groups) {
    const std::uint64_t tiles = tiles_of(group);
    const auto row_at = [&](std::uint64_t tile) {
      return detail::slice_start(group.rows, std::clamp(tile, first_tile, first_tile + tiles) - first_tile,
                                 tiles);
    };
    if (first_tile + tiles > slice.begin && group.is_skipped == 0)
      ranges.push_back({group.index, row_at(slice.begin), row_at(slice.end)});
    first_tile += tiles;
    if (first_tile >= slice.end) break;
  }
  return ranges;
}

double FilePlan::bytes_per_row() const {
  double rows = 0;
  for (const Group& group : groups) rows += static_cast<double>(group.rows);
  return static_cast<double>(weight) / rows;
}

std::vector<FilePlan> plan_files(detail::Runtime& runtime, FileSet& files, const Selection& selection,
                                 RowFilter* filter) {
  using Plans = std::vector<std::pair<std::size_t, FilePlan>>;
  FileSurvey survey(files, selection, filter);
  Plans own;
  std::uint64_t groups = 0;
  for (const std::size_t file : files_to_survey(runtime, files.list())) {
    runtime.comm.check();
    FilePlan plan = at_place([&] { return files.name(file); }, [&] { return survey.plan(file); });
    groups += plan.groups.size();
    if (!plan.groups.empty()) own.emplace_back(file, std::move(plan));
  }
  groups = runtime.comm.sum(groups);
  Room(files.budget(), fmt::format("reading {} row groups", groups))
      .take(groups * 4 * sizeof(FilePlan::Group));
  note_differences(runtime, survey, selection);

  std::vector<FilePlan> plans(files.list().size());
  for (const detail::ByteBuffer& bytes : runtime.comm.all_gather(detail::to_bytes(own).view())) {
    for (auto& [file, plan] : detail::from_bytes<Plans>(bytes.view())) plans[file] = std::move(plan);
  }
  return plans;
}

}  // namespace fanin::io::parquet
