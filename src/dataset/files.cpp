#include "fanin/detail/dataset/files.hpp"

#include <fmt/format.h>

#include <cmath>
#include <set>

namespace fanin::detail {
namespace {

Placement dealt_in_turns(const io::Source& source, int ranks) {
  // A turn is long, because finding the first record of a CSV file's part can take a look at 16 MiB before
  // it.
  constexpr std::uint64_t turn_bytes = 48 << 20;
  std::vector<std::uint64_t> weights(source.placement().partitions());
  std::uint64_t total = 0;
  for (int partition = 0; partition < std::ssize(weights); ++partition)
    total += weights[partition] = source.weight(partition);
  const std::uint64_t rounds = std::min(total / turn_bytes, weights.size()) / ranks;
  if (rounds <= 1) return source.placement();

  const Placement turns = Placement::balanced(weights, static_cast<int>(rounds) * ranks);
  std::vector<std::uint64_t> loads(ranks);
  std::vector<int> owners;
  for (int partition = 0; partition < turns.partitions(); ++partition) {
    const bool goes_on = partition > 0 && turns.owner(partition) == turns.owner(partition - 1);
    owners.push_back(goes_on ? owners.back()
                             : static_cast<int>(std::ranges::min_element(loads) - loads.begin()));
    loads[owners.back()] += weights[partition];
  }
  return Placement(owners);
}

}  // namespace

NodePtr source_node(const std::shared_ptr<Session>& session, const char* name,
                    std::shared_ptr<io::Source> source, Compute read, Dealing dealing) {
  NodeSpec spec{
      .name = name,
      .placement = dealing == Dealing::in_turns ? dealt_in_turns(*source, session->runtime.comm.size())
                                                : source->placement(),
      .identity = session->next_source_number(),
      .hosts = std::make_shared<HostFinder>([source](int partition) { return source->hosts(partition); })};
  for (const int partition : spec.placement.owned_by(session->runtime.comm.rank())) {
    session->runtime.recorder.expected_input_bytes += source->weight(partition);
  }
  const auto definition = source->repeatable() ? std::optional(source->fingerprint()) : std::nullopt;
  NodePtr node = make_node(
      session, std::move(spec),
      [source = std::move(source), read = std::move(read), done = std::set<int>()](Node& self, int partition,
                                                                                   Sink sink) mutable {
        if (!source->repeatable() && !done.insert(partition).second) {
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
  return source_node(session, "text_file", source, [source](Node& self, int partition, Sink sink) {
    std::vector<std::string> lines;  // Reused, so that a line costs no allocation.
    source->read(partition, [&](std::span<const std::string_view> batch) {
      self.runtime().comm.check();
      if (lines.size() < batch.size()) lines.resize(batch.size());
      std::size_t held = 0;
      for (std::size_t i = 0; i < batch.size(); ++i) held += lines[i].assign(batch[i]).capacity();
      sink(std::span(lines).first(batch.size()));
      if (held > std::size_t{8} << 20) lines.clear();
    });
  });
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
