#include "io/hdf5/plan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "fanin/codec/codec.hpp"
#include "io/hdf5/attribute.hpp"
#include "io/hdf5/selection.hpp"

namespace fanin::io::hdf5 {
namespace {

/// What one rank found in a file that has the table.
struct Survey {
  std::size_t file = 0;
  FilePlan plan;
  /// For each column, in words, what must be the same in all files: its units, and whether it is text.
  std::vector<std::string> meanings;
  std::vector<std::string> sources;

  template <class Archive>
  void serialize(Archive& archive, unsigned /*version*/) {
    archive& file& plan.rows& plan.row_bytes& plan.tiles& plan.tiling& meanings& sources;
  }
};

std::string meaning_of(const StoredColumn& column, bool decoded_time) {
  if (column.field.cell.is_text()) return "text";
  if (decoded_time) return "numbers";
  const auto units = text_attribute(column.variable->dataset, "units");
  return units ? "numbers in the units \"" + detail::printable(*units) + "\"" : "numbers without units";
}

std::optional<Survey> survey_file(const InputFile& file, std::size_t index, const std::string& table,
                                  std::span<const ColumnRequest> requests) {
  Catalog catalog(file.path, table);
  const auto selection = Selection::of(catalog, requests);
  if (!selection) return std::nullopt;
  Survey survey{index,
                {cell_count(selection->shape()), selection->row_bytes(), selection->tiling().tiles(),
                 selection->tiling()}};
  cell_count({survey.plan.rows, survey.plan.row_bytes});  // Refuses a weight that would overflow.
  for (std::size_t i = 0; i < requests.size(); ++i) {
    survey.meanings.push_back(meaning_of(selection->columns()[i], requests[i].decoded_time));
  }
  survey.sources = selection->sources();
  return survey;
}

void require_same_meanings(std::span<const Survey> surveys, std::span<const InputFile> files,
                           std::span<const ColumnRequest> requests) {
  for (const Survey& survey : surveys) {
    const Survey& first = surveys.front();
    const auto [usual, odd] = std::ranges::mismatch(first.meanings, survey.meanings);
    if (usual == first.meanings.end()) continue;
    throw detail::input_error(fmt::format(
        "column {} holds {} in {}, but {} in {}: convert one of them, or run the job on each apart{}",
        detail::in_quotes(requests[usual - first.meanings.begin()].name), *usual,
        detail::printable(files[first.file].path), *odd, detail::printable(files[survey.file].path),
        usual->find(" since ") != std::string::npos
            ? " (times may differ if they are used only through date, year or the like)"
            : ""));
  }
}

void refuse_double_counting(std::span<const Survey> surveys, std::span<const InputFile> files) {
  std::map<std::string, std::size_t> holder_of_source;
  for (const Survey& survey : surveys) {
    for (const std::string& source : survey.sources) holder_of_source.emplace(source, survey.file);
  }
  if (holder_of_source.empty()) return;
  for (const Survey& survey : surveys) {
    const auto holder = holder_of_source.find(std::filesystem::weakly_canonical(files[survey.file].path));
    if (holder == holder_of_source.end()) continue;
    throw detail::input_error(fmt::format(
        "{} is a source of a virtual dataset in {}, so its rows would count twice: "
        "name either the virtual file or its sources",
        detail::printable(files[survey.file].path), detail::printable(files[holder->second].path)));
  }
}

/// Adds `count` partitions that hold the files from `first` to `last`.
void cut_evenly(std::span<const FilePlan> plans, std::size_t first, std::size_t last, std::uint64_t weight,
                const HostSet& hosts, std::uint64_t count, std::vector<Partition>& partitions) {
  std::size_t file = first;
  std::uint64_t tile = 0;
  std::uint64_t before_file = 0;
  for (std::uint64_t i = 1; i <= count; ++i) {
    Partition& partition = partitions.emplace_back(Partition{.load = {.hosts = hosts}});
    const std::uint64_t cut = detail::slice_start(weight, i, count);
    while (file < last) {
      const FilePlan& plan = plans[file];
      const bool to_end = cut - before_file >= plan.weight();
      const std::uint64_t end =
          to_end ? plan.tiles : detail::slice_start(plan.tiles, cut - before_file, plan.weight());
      if (end > tile) {
        partition.stretches.push_back({file, tile, end});
        partition.load.weight += detail::slice_start(plan.weight(), end - tile, plan.tiles);
      }
      tile = to_end ? 0 : end;
      if (!to_end) break;
      before_file += plans[file++].weight();
    }
  }
}

}  // namespace

std::vector<std::size_t> files_to_survey(const detail::Runtime& runtime, std::span<const InputFile> files) {
  std::vector<PartitionLoad> loads;
  for (const InputFile& file : files) loads.push_back({.weight = 1, .hosts = file.hosts});
  const std::vector<int> own = place_partitions(runtime.hosts, loads).owned_by(runtime.comm.rank());
  return {own.begin(), own.end()};
}

void refuse_absent_table(detail::Runtime& runtime, const InputFile& first, const std::string& table,
                         std::span<const ColumnRequest> requests) {
  if (runtime.comm.rank() == first_reader(runtime.hosts, first)) {
    Catalog catalog(first.path, table);
    for (const ColumnRequest& request : requests) {
      if (!catalog.members().empty() && !catalog.find(request.name)) throw catalog.no_column(request.name);
    }
    throw catalog.no_table();
  }
  runtime.comm.barrier();
  throw Error("no input has the table " + detail::printable(table));
}

std::vector<FilePlan> plan_files(detail::Runtime& runtime, std::span<const InputFile> files,
                                 const std::string& table, std::span<const ColumnRequest> requests) {
  std::vector<Survey> own;
  for (const std::size_t file : files_to_survey(runtime, files)) {
    runtime.comm.check();
    if (auto survey = survey_file(files[file], file, table, requests)) own.push_back(std::move(*survey));
  }
  std::vector<Survey> surveys;
  for (const detail::ByteBuffer& bytes : runtime.comm.all_gather(detail::to_bytes(own).view())) {
    std::ranges::move(detail::from_bytes<std::vector<Survey>>(bytes.view()), std::back_inserter(surveys));
  }
  if (surveys.empty()) refuse_absent_table(runtime, files.front(), table, requests);

  std::erase_if(surveys, [](const Survey& survey) { return survey.plan.rows == 0; });
  std::ranges::sort(surveys, {}, &Survey::file);
  require_same_meanings(surveys, files, requests);
  refuse_double_counting(surveys, files);
  std::vector<FilePlan> plans(files.size());
  for (const Survey& survey : surveys) plans[survey.file] = survey.plan;
  return plans;
}

std::vector<Partition> cut_partitions(std::span<const InputFile> files, std::span<const FilePlan> plans,
                                      std::optional<int> wanted) {
  std::uint64_t total = 0;
  for (const FilePlan& plan : plans) total += plan.weight();
  const std::uint64_t count = partition_count(wanted, total);

  std::vector<Partition> partitions;
  std::uint64_t done = 0;
  for (std::size_t first = 0, last = 0; first < files.size(); first = last) {
    std::uint64_t weight = 0;
    for (; last < files.size() && files[last].hosts == files[first].hosts; ++last)
      weight += plans[last].weight();
    if (weight == 0) continue;
    done += weight;
    const std::uint64_t due = std::max(detail::slice_start(count, done, total), partitions.size() + 1);
    cut_evenly(plans, first, last, weight, files[first].hosts, due - partitions.size(), partitions);
  }
  if (!wanted)
    std::erase_if(partitions, [](const Partition& partition) { return partition.stretches.empty(); });
  if (partitions.empty()) partitions.resize(count);
  return partitions;
}

}  // namespace fanin::io::hdf5
