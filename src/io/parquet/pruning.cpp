#include "io/parquet/pruning.hpp"

#include <algorithm>
#include <deque>

namespace fanin::io::parquet {
namespace {

/// Whether the file's min/max statistics for a leaf use the same order as the engine does for the converted
/// values.
bool has_usable_order(const Footer& footer, const FeedSource& source) {
  const Leaf& leaf = *source.leaf;
  if (!leaf.lists.empty() || source.conversion.decimals == Conversion::Decimals::text) return false;
  if (leaf.chunk < footer.column_orders.size()) {
    const ColumnOrder& order = footer.column_orders[leaf.chunk];
    if (!order.type_order && !order.ieee_754_total_order) return false;
  }
  const bool is_array = leaf.storage.type >= PhysicalType::byte_array;
  switch (leaf.meaning) {
    case Meaning::int96_time:
    case Meaning::time_of_day:
    case Meaning::interval: return false;
    // Before version 4, Arrow compared byte-array decimals wrongly. Later versions have a different
    // `created_by`.
    case Meaning::decimal: return !is_array || !footer.created_by.starts_with("parquet-cpp version");
    default: return true;
  }
}

struct StoredBounds {
  const std::optional<std::string>& least;
  const std::optional<std::string>& greatest;
};

StoredBounds bounds_of(const Statistics& statistics, const Leaf& leaf) {
  const bool is_signed =
      leaf.storage.type < PhysicalType::byte_array && leaf.meaning != Meaning::unsigned_integer;
  if (statistics.min_value || statistics.max_value || !is_signed)
    return {statistics.min_value, statistics.max_value};
  return {statistics.signed_min, statistics.signed_max};
}

/// What is known of the requested columns in some parts of a file.
class Knowledge {
 public:
  Knowledge(const RowFilter& filter, const Selection& selection, const InputFile& file, std::size_t parts)
      : known(selection.choices().size()), parts_(parts) {
    for (std::size_t request = 0; request < known.size(); ++request) {
      const Selection::Choice& choice = selection.choices()[request];
      if (choice.column->key == nullptr || !filter.uses(request)) continue;
      set_exact(request, choice.column->key->value_in(file.path, choice.reading, texts_.emplace_back()));
    }
  }

  void set_exact(std::size_t request, const Value& value) {
    ColumnBuffer& buffer = buffers_.emplace_back();
    for (std::size_t part = 0; part < parts_; ++part) buffer.set(part, value);
    known[request] = {KnownValues::Extent::exact, buffer.view()};
  }

  void set_bounds(std::size_t request, const FeedSource& source, std::span<const RowGroup> groups,
                  Room& room) {
    const Leaf& leaf = *source.leaf;
    Converter converter(leaf, source.conversion, room);
    const auto value_of = [&](const std::optional<std::string>& stored, ColumnBuffer& buffer) -> Value {
      if (!stored || stored->empty() || (leaf.storage.width != 0 && stored->size() != leaf.storage.width))
        return {};
      const std::string_view padded = buffer.keep(*stored);
      const Value value =
          entry_of(converter.convert({1, leaf.storage.width, padded.data(), &padded}, nullptr), 0);
      const auto* text = std::get_if<std::string_view>(&value);
      return text != nullptr ? buffer.keep(*text) : value;
    };
    ColumnBuffer& least = buffers_.emplace_back();
    ColumnBuffer& greatest = buffers_.emplace_back();
    for (std::size_t part = 0; part < parts_; ++part) {
      Value low;
      Value high;
      if (const auto& chunk = groups[part].columns[leaf.chunk].meta_data; chunk && chunk->statistics) {
        const StoredBounds bounds = bounds_of(*chunk->statistics, leaf);
        low = value_of(bounds.least, least);
        high = value_of(bounds.greatest, greatest);
      }
      // If a bound is NaN, the writer compared all values with NaN, so neither bound can be trusted.
      if (leaf.meaning != Meaning::bytes && (low.index() == 0 || high.index() == 0)) low = high = {};
      least.set(part, low);
      greatest.set(part, high);
    }
    known[request] = {KnownValues::Extent::bounds, least.view(), greatest.view()};
    known[request].least.float32 = known[request].greatest.float32 = leaf.type.type == ColumnType::float32;
  }

  std::vector<KnownValues> known;

 private:
  std::size_t parts_;
  std::deque<ColumnBuffer> buffers_;
  std::deque<detail::ByteBuffer> texts_;
};

}  // namespace

bool may_pass(RowFilter& filter, const Selection& selection, const InputFile& file) {
  return filter.may_pass(file.path) &&
         filter.may_pass(1, Knowledge(filter, selection, file, 1).known, FileOrigin(file, selection)).front();
}

std::vector<bool> may_pass(RowFilter& filter, const Selection& selection, const InputFile& file,
                           const Footer& footer, std::span<const FeedSource> sources, std::uint64_t budget) {
  std::vector<bool> passes;
  for (std::span rest(footer.row_groups); !rest.empty();) {
    const auto groups = rest.first(std::min(rest.size(), batch_rows));
    rest = rest.subspan(groups.size());
    Room room(budget, display_name(file) + ": reading its statistics");
    Knowledge knowledge(filter, selection, file, groups.size());
    for (std::size_t request = 0; request < knowledge.known.size(); ++request) {
      const Selection::Choice& choice = selection.choices()[request];
      if (choice.column->field == nullptr || !filter.uses(request)) continue;
      const FeedSource& source = sources[choice.feed];
      if (source.leaf == nullptr) {
        knowledge.set_exact(request, {});
      } else if (has_usable_order(footer, source)) {
        knowledge.set_bounds(request, source, groups, room);
      }
    }
    std::ranges::copy(filter.may_pass(groups.size(), knowledge.known, FileOrigin(file, selection)),
                      std::back_inserter(passes));
  }
  return passes;
}

}  // namespace fanin::io::parquet
