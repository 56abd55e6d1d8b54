#include "io/hdf5/plan.hpp"

#include <fmt/format.h>
#include <xxhash.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "base/file_uses.hpp"
#include "comm/team.hpp"
#include "io/allowances.hpp"
#include "io/hdf5/file_reader.hpp"

namespace fanin::io::hdf5 {
namespace {

/// What one rank found in a file that has rows of the table. Paths are canonical.
struct Survey {
  std::size_t file = 0;
  FilePlan plan;                   ///< It goes to all ranks. The other members go to rank 0.
  std::uint64_t path = 0;          ///< Its hash.
  std::uint64_t row_datasets = 0;  ///< A hash of the files and paths of `Selection::row_variables`.
  std::vector<std::string> linked_files;
  std::vector<std::string> sources;
  /// For each column, in words, what must be the same in all files: its units, and whether it is text. None
  /// if they are as in the first survey of the list that this one is in.
  std::vector<std::string> meanings;

  template <class Archive>
  void serialize(Archive& archive, unsigned /*version*/) {
    archive& file& path& row_datasets& linked_files& sources& meanings;
  }
};

std::uint64_t hash_of(std::string_view text) { return XXH3_64bits(text.data(), text.size()); }

std::string meaning_of(const StoredColumn& column, bool decoded_time) {
  if (column.is_text()) return "text";
  if (decoded_time) return "numbers";
  const std::string& units = column.conventions.units;
  return units.empty() ? "numbers without units"
                       : "numbers in the units \"" + detail::printable(units) + "\"";
}

void add_places(const Selection& selection, const std::string& input, Survey& survey) {
  const std::string own = std::filesystem::canonical(input);
  survey.path = hash_of(own);
  std::set<std::uint64_t> datasets;
  for (const Variable* variable : selection.row_variables()) {
    const std::string holder = variable->file_path();
    datasets.insert(hash_of((holder == input ? own : std::filesystem::canonical(holder).native()) + '\0' +
                            variable->path));
  }
  for (const std::uint64_t dataset : datasets) survey.row_datasets ^= dataset;
  for (const InputFile& linked : selection.linked_files()) {
    require_no_writer(linked.path);
    survey.linked_files.push_back(linked.path);
  }
  for (const InputFile& source : selection.source_files()) {
    require_no_writer(source.path);
    survey.sources.push_back(source.path);
  }
}

/// Whether the filter passes no position on some axis. That shows without opening the other datasets.
bool coordinate_rules_out(const std::shared_ptr<Catalog>& catalog, std::span<const ColumnRequest> requests,
                          RowFilter& filter, const detail::Budget& budget) {
  /// The reader has one column, which stands for any request.
  struct CoordinateOrigin final : ForwardingOrigin {
    Value column_attribute(std::size_t /*column*/, const std::string& name) const override {
      return input->column_attribute(0, name);
    }
  };
  for (std::size_t request = 0; request < requests.size(); ++request) {
    auto selection = filter.uses(request) ? Selection::of_coordinate(*catalog, requests[request]) : nullptr;
    if (!selection) continue;
    const Tiling tiling = selection->tiling();
    FileReader reader(catalog, std::move(selection), 1, budget);
    CoordinateOrigin origin;
    origin.input = &reader;
    std::vector<KnownValues> known(requests.size());
    BatchFlattener flatten;
    bool may_pass = false;
    const auto ask = [&](const Batch& batch) {
      known[request] = {KnownValues::Extent::exact, batch.columns.front()};
      may_pass = may_pass || std::ranges::count(filter.may_pass(batch.rows, known, origin), true) > 0;
    };
    reader.read(tiling, 0, tiling.tiles(), [&](const Batch& batch) { flatten(batch, ask); });
    if (!may_pass) return true;
  }
  return false;
}

/// A file that the filter rules out has no rows.
std::optional<Survey> survey_file(const detail::Budget& budget, const InputFile& file, std::size_t index,
                                  const std::string& table, std::span<const ColumnRequest> requests,
                                  RowFilter* filter) {
  require_no_writer(file.path);
  auto catalog = std::make_shared<Catalog>(file.path, table);
  if (filter != nullptr && coordinate_rules_out(catalog, requests, *filter, budget)) return Survey();
  auto selection = Selection::of(*catalog, requests);
  require_unchanged(file);
  if (!selection) return std::nullopt;
  detail::require_budget(budget.total, list_allowance.budget_for(selection->reader_bytes()),
                         catalog->place() + ": reading the columns, with their sources and categories,");
  Survey survey{index,
                {cell_count(selection->shape()), selection->row_bytes(), selection->tiling(filter != nullptr),
                 selection->other_files_fingerprint()}};
  cell_count({survey.plan.rows, survey.plan.row_bytes});  // Refuses a weight that would overflow.
  for (std::size_t i = 0; i < requests.size(); ++i) {
    survey.meanings.push_back(meaning_of(selection->columns()[i], requests[i].decoded_time));
    survey.plan.revised |= selection->columns()[i].conventions.revised;
  }
  add_places(*selection, file.path, survey);
  FilePlan& plan = survey.plan;
  if (plan.rows == 0) return survey;
  plan.sources = std::exchange(catalog->known_sources, {});
  std::optional<Box> kept = Box{Shape(selection->shape().size(), 0), selection->shape()};
  if (filter != nullptr && filter->has_conditions())
    kept = FileReader(catalog, std::move(selection), requests.size(), budget).skip_by(*filter).within(*kept);
  if (kept) std::tie(plan.first_tile, plan.end_tile) = plan.tiling.tiles_around(*kept);
  return survey;
}

void require_same_meanings(const Survey& first, const Survey& other, std::span<const InputFile> files,
                           std::span<const ColumnRequest> requests) {
  const auto [usual, odd] = std::ranges::mismatch(first.meanings, other.meanings);
  if (odd == other.meanings.end()) return;
  throw detail::input_error(fmt::format(
      "column {} holds {} in {}, but {} in {}: convert one of them, or run the job on each apart{}",
      detail::in_quotes(requests[usual - first.meanings.begin()].name), *usual,
      detail::printable(files[first.file].path), *odd, detail::printable(files[other.file].path),
      usual->find(" since ") != std::string::npos
          ? " (times may differ if they are used only through date, year or the like)"
          : ""));
}

void append(std::vector<Survey>& surveys, Survey survey, std::span<const InputFile> files,
            std::span<const ColumnRequest> requests) {
  if (!surveys.empty()) {
    require_same_meanings(surveys.front(), survey, files, requests);
    survey.meanings = std::vector<std::string>();
  }
  surveys.push_back(std::move(survey));
}

/// The surveys of this rank's files that have rows. `has_table` is set if any file has the table.
std::vector<Survey> survey_own_files(detail::Runtime& runtime, std::span<const InputFile> files,
                                     const std::string& table, std::span<const ColumnRequest> requests,
                                     RowFilter* filter, bool& has_table) {
  std::vector<Survey> surveys;
  for (const std::size_t file : files_to_survey(runtime, files)) {
    runtime.comm.check();
    if (filter != nullptr && !filter->may_pass(files[file].path)) {
      has_table = true;
      continue;
    }
    auto survey = survey_file(runtime.memory.budget(), files[file], file, table, requests, filter);
    has_table = has_table || survey;
    if (survey && survey->plan.rows != 0) append(surveys, std::move(*survey), files, requests);
  }
  return surveys;
}

void refuse_double_counting(std::span<const Survey> surveys, std::span<const InputFile> files) {
  std::map<std::uint64_t, std::size_t> holder_of_source;
  std::map<std::uint64_t, std::size_t> link_to_datasets;
  for (const Survey& survey : surveys) {
    for (const std::string& source : survey.sources) holder_of_source.emplace(hash_of(source), survey.file);
    if (!survey.linked_files.empty()) link_to_datasets.emplace(survey.row_datasets, survey.file);
  }
  const auto name = [&](std::size_t file) { return detail::printable(files[file].path); };
  for (const Survey& survey : surveys) {
    if (const auto holder = holder_of_source.find(survey.path); holder != holder_of_source.end()) {
      throw detail::input_error(
          fmt::format("{} is a source of a virtual dataset in {}, so its rows would count twice: "
                      "name either the virtual file or its sources",
                      name(survey.file), name(holder->second)));
    }
    if (const auto link = link_to_datasets.find(survey.row_datasets);
        link != link_to_datasets.end() && link->second != survey.file) {
      throw detail::input_error(
          fmt::format("external links in {} lead to the same datasets as {} gives, so their rows would count "
                      "twice: name only one of the files",
                      name(link->second), name(survey.file)));
    }
  }
}

/// No output may replace a file that an input draws on.
void guard_other_files(detail::Runtime& runtime, std::span<const Survey> surveys) {
  std::vector<std::string> paths;
  for (const Survey& survey : surveys) {
    std::ranges::copy(survey.linked_files, std::back_inserter(paths));
    std::ranges::copy(survey.sources, std::back_inserter(paths));
  }
  runtime.file_uses->note_read(paths);
}

/// Every rank's plans, by file. Collective.
std::vector<FilePlan> share_plans(detail::Runtime& runtime, std::vector<Survey>& surveys, std::size_t files) {
  constexpr std::uint64_t bytes_per_source = 2000;
  std::uint64_t sources = 0;
  for (const Survey& survey : surveys) sources += survey.plan.sources.size();
  const bool has_room = list_allowance.budget_for(runtime.comm.sum(sources) * bytes_per_source) <=
                        runtime.memory.budget().total / 2;
  std::vector<std::pair<std::size_t, FilePlan>> own;
  for (Survey& survey : surveys) {
    if (!has_room) survey.plan.sources.clear();
    own.emplace_back(survey.file, std::exchange(survey.plan, {}));
  }
  std::vector<FilePlan> plans(files);
  for (const detail::ByteBuffer& bytes : runtime.comm.all_gather(detail::to_bytes(own).view())) {
    for (auto& [file, plan] : detail::from_bytes<decltype(own)>(bytes.view())) plans[file] = std::move(plan);
  }
  return plans;
}

/// Compares the files of all ranks, whose surveys rank 0 alone gets. Collective.
void check_together(detail::Runtime& runtime, std::vector<Survey> surveys, std::span<const InputFile> files,
                    std::span<const ColumnRequest> requests) {
  detail::Team::of_all(runtime.comm)
      .merge(surveys, [&](std::vector<Survey>& earlier, std::vector<Survey> later) {
        for (Survey& survey : later) append(earlier, std::move(survey), files, requests);
      });
  if (runtime.comm.rank() == 0) {
    std::ranges::sort(surveys, {}, &Survey::file);
    refuse_double_counting(surveys, files);
    guard_other_files(runtime, surveys);
  }
  runtime.comm.barrier();
}

}  // namespace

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
                                 const std::string& table, std::span<const ColumnRequest> requests,
                                 RowFilter* filter) {
  detail::require_budget(runtime.memory.budget().total, budget_to_read_hdf5(requests.size()),
                         fmt::format("reading {} columns of HDF5", requests.size()));
  bool has_table = false;
  std::vector<Survey> surveys = survey_own_files(runtime, files, table, requests, filter, has_table);
  if (!runtime.comm.any(has_table)) refuse_absent_table(runtime, files.front(), table, requests);
  std::vector<FilePlan> plans = share_plans(runtime, surveys, files.size());
  check_together(runtime, std::move(surveys), files, requests);
  runtime.file_uses->reading_is_revised |= std::ranges::any_of(plans, &FilePlan::revised);
  return plans;
}

}  // namespace fanin::io::hdf5
