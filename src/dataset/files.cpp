#include "fanin/detail/dataset/files.hpp"

#include <fmt/format.h>

#include <cmath>
#include <set>

#include "dataset/dealing.hpp"

namespace fanin::detail {

NodePtr source_node(const std::shared_ptr<Session>& session, const char* name,
                    const std::shared_ptr<io::Source>& source, Compute read, Dealing dealing) {
  NodeSpec spec{
      .name = name,
      .placement = deal_partitions(*source, dealing, session->runtime.comm.size()),
      .identity = session->next_source_number(),
      .hosts = std::make_shared<HostFinder>([source](int partition) { return source->hosts(partition); }),
      .files = source};
  for (const int partition : spec.placement.owned_by(session->runtime.comm.rank())) {
    session->runtime.recorder.expected_input_bytes += source->weight(partition);
  }
  const bool repeatable = source->repeatable();
  const auto definition = repeatable ? std::optional(source->fingerprint()) : std::nullopt;
  NodePtr node = make_node(
      session, std::move(spec),
      [repeatable, read = std::move(read), done = std::set<int>()](Node& self, int partition,
                                                                   Sink sink) mutable {
        if (!repeatable && !done.insert(partition).second) {
          throw usage_error("standard input or a pipe can be read only once: call cache() on its dataset");
        }
        read.call(self, partition, sink);
      });
  node->define(definition);
  return node;
}

NodePtr text_node(const std::shared_ptr<Session>& session, const Paths& paths, const TextOptions& options) {
  std::shared_ptr<io::TextSource> source;
  session->collectively("text_file", [&] { source = io::open_text(session->runtime, paths.list, options); });
  return source_node(
      session, "text_file", source,
      [source](Node& self, int partition, Sink sink) {
        std::vector<std::string> lines;  // Reused, so that a line costs no allocation.
        source->read(partition, [&](std::span<const std::string_view> batch) {
          self.runtime().comm.check();
          if (lines.size() < batch.size()) lines.resize(batch.size());
          std::size_t held = 0;
          for (std::size_t i = 0; i < batch.size(); ++i) held += lines[i].assign(batch[i]).capacity();
          sink(std::span(lines).first(batch.size()));
          if (held > std::size_t{8} << 20) lines.clear();
        });
      },
      options.split_by_ranks ? Dealing::by_weight : Dealing::in_blocks);
}

std::shared_ptr<io::TableSource> open_table(Session& session, const char* name, const Paths& paths,
                                            const std::vector<std::string>& columns,
                                            std::initializer_list<io::Reading> readings,
                                            const ReadOptions& options) {
  if (columns.size() != readings.size()) {
    throw usage_error(
        fmt::format("{} got {} types but {} column names", name, readings.size(), columns.size()));
  }
  std::vector<io::ColumnRequest> requests;
  for (const io::Reading reading : readings) requests.push_back({columns[requests.size()], reading});
  std::shared_ptr<io::TableSource> source;
  session.collectively(
      name, [&] { source = io::find_table(session.runtime, paths.list, options)->open(requests); });
  return source;
}

Int128 TypedColumn::whole(std::size_t row, Int128 least, Int128 most) const {
  const io::Kind kind = column.kind(row);
  std::optional<Int128> number = column.whole(row);
  if (kind == io::Kind::real) {  // Beyond 2^53 a float may have lost digits of what was written.
    const double real = column.numbers[row].real;
    if (std::abs(real) <= 0x1p53 && real == std::trunc(real)) number = static_cast<Int128>(real);
  }
  if (number && *number >= least && *number <= most) return *number;
  const std::string problem =
      kind == io::Kind::missing
          ? "the value is missing (read the column as a std::optional)"
          : fmt::format("{} is not a whole number from {} to {}", io::as_text(column[row]), least, most);
  throw input_error(fmt::format("{}, column {}: {}", batch.origin.locate(row), in_quotes(name), problem));
}

std::string TypedColumn::text(std::size_t row) const { return io::as_text(column[row]); }

}  // namespace fanin::detail
