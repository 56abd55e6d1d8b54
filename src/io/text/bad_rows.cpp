#include "io/text/bad_rows.hpp"

#include <algorithm>
#include <array>
#include <filesystem>

#include "io/output/output_role.hpp"

namespace fanin::io::text {
namespace {

/// Such a file is replaced without asking, so that a suspended job can be run again as it was.
bool is_earlier_list(const std::string& path) try {
  if (std::error_code absent; !std::filesystem::is_regular_file(path, absent)) return false;
  constexpr std::string_view header = "file,line,problem,row\n";
  const InputFile file = status_of(path).as_input(path);
  std::string start(Window(file, [] {}).peek(header.size()));
  std::ranges::replace(start, '\t', ',');
  return start == header;
} catch (const Error&) {
  return false;
}

bool has_stream(const TableReading& reading) {
  return std::ranges::any_of(reading.inputs->files, &InputFile::stream);
}

}  // namespace

BadRowList::BadRowList(detail::Runtime& runtime, const ReadOptions& options)
    : runtime_(runtime),
      spec_{options.bad_rows, io::format_of(options.bad_rows),
            runtime.comm.any(options.overwrite ||
                             (runtime.comm.rank() == 0 && is_earlier_list(options.bad_rows)))} {}

BadRowList& BadRowList::covering(const TableReading& reading) {
  detail::Runtime& runtime = reading.inputs->runtime;
  const ReadOptions& options = reading.inputs->options;
  if (!runtime.bad_rows.contains(options.bad_rows)) {
    auto made = std::make_shared<BadRowList>(runtime, options);
    made->add(reading);
    made->restart();
    runtime.bad_rows.emplace(options.bad_rows, std::move(made));
  }
  auto& list = static_cast<BadRowList&>(*runtime.bad_rows.at(options.bad_rows));
  if (list.add(reading)) list.restart();
  return list;
}

bool BadRowList::add(const TableReading& reading) {
  const auto same = std::ranges::find(tables_, reading.paths_hash, &TableReading::paths_hash);
  if (same == tables_.end()) {
    if (!tables_.empty() && (has_stream(reading) || !can_read_again())) {
      throw detail::usage_error("standard input or a pipe cannot share " +
                                detail::setting("bad_rows", spec_.path) + " with another table");
    }
    tables_.push_back(reading);
    return true;
  }
  if (same->fingerprint != reading.fingerprint || (has_stream(reading) && same->inputs != reading.inputs)) {
    *same = reading;
    return true;
  }
  if (std::ranges::includes(same->numbers, reading.numbers)) return false;
  same->numbers.insert(reading.numbers.begin(), reading.numbers.end());
  same->hints.insert(same->hints.end(), reading.hints.begin(), reading.hints.end());
  return true;
}

bool BadRowList::can_read_again() const { return std::ranges::none_of(tables_, has_stream); }

void BadRowList::restart() {
  output_.reset();
  written_ = false;
  output_ = open_output_as(detail::FileRole::bad_rows, runtime_, spec_);
  output_->start(
      {{"file", Kind::text}, {"line", Kind::integer}, {"problem", Kind::text}, {"row", Kind::text}});
  own_parts_.clear();
  next_part_ = 0;
  rows_of_next_part_ = 0;
  int parts = 0;
  for (std::size_t table = 0; table < tables_.size(); ++table) {
    const detail::Placement& placement = tables_[table].splits.placement();
    for (const int partition : placement.owned_by(runtime_.comm.rank()))
      own_parts_.push_back({table, partition, parts + partition});
    parts += placement.partitions();
  }
}

void BadRowList::during(const TableReading& reading, int partition,
                        detail::FunctionRef<void(const SetAside&)> read) {
  due = true;
  if (output_ && !can_read_again() && reading.inputs == tables_.front().inputs) {
    rows_of_next_part_ = 0;
    return list({0, partition, partition}, read);
  }
  if (output_ && next_part_ < own_parts_.size() && own_parts_[next_part_].partition == partition) {
    const TableReading& table = tables_[own_parts_[next_part_].table];
    if (table.fingerprint == reading.fingerprint && table.numbers == reading.numbers)
      return list(own_parts_[next_part_], read);
  }
  read([](const BadRow& /*row*/) {});
}

void BadRowList::list(const Part& part, detail::FunctionRef<void(const SetAside&)> read) {
  std::size_t met = 0;
  detail::ByteBuffer padded;
  const std::size_t position = next_part_;
  read([&](const BadRow& row) {
    if (next_part_ != position || ++met <= rows_of_next_part_) return;
    padded.clear();
    padded.room(row.path.size() + row.problem.size() + row.text.size());
    const auto keep = [&](std::string_view text) {
      char* copy = padded.extend(text.size());
      return std::string_view(copy, text.copy(copy, text.size()));
    };
    const std::array texts{keep(row.path), keep(row.problem), keep(row.text)};
    const Number line{.integer = static_cast<std::int64_t>(row.line)};
    const auto text = [&](std::size_t i) { return Column{.present = bit(Kind::text), .texts = &texts[i]}; };
    const std::array columns{text(0), Column{.present = bit(Kind::integer), .numbers = &line}, text(1),
                             text(2)};
    output_->write(part.number, 1, columns);
    ++rows_of_next_part_;
  });
  // A read inside this one may have finished the part.
  if (next_part_ != position) return;
  ++next_part_;
  rows_of_next_part_ = 0;
}

void BadRowList::complete() {
  if (written_ || !runtime_.comm.any(due)) return;
  if (!output_) restart();
  std::optional<SliceReader> reader;
  for (std::size_t reader_table = 0; can_read_again() && next_part_ < own_parts_.size();) {
    const Part part = own_parts_[next_part_];
    const TableReading& table = tables_[part.table];
    if (!reader || reader_table != part.table) {
      std::vector<ColumnRequest> requests;
      requests.reserve(table.numbers.size());
      for (const std::string& name : table.numbers) requests.push_back({name, Reading::number});
      reader.emplace(table.inputs, std::move(requests), table.hints);
      reader_table = part.table;
    }
    list(part, [&](const SetAside& set_aside) {
      for (const Slice& slice : table.splits.slices(part.partition))
        reader->read(
            slice, [](const Batch& /*batch*/) {}, set_aside);
    });
  }
  // Until all ranks are here, a failure must leave the output as it is on each of them.
  runtime_.comm.barrier();
  rows = std::exchange(output_, nullptr)->commit();
  written_ = true;
  due = false;
  spec_.overwrite = true;
}

}  // namespace fanin::io::text
