#include <fmt/format.h>

#include <algorithm>
#include <deque>

#include "io/parquet/column_reader.hpp"
#include "io/parquet/fault.hpp"

namespace fanin::io::parquet {
namespace {

constexpr std::size_t most_components = 1 << 16;

Fault ragged() { return Fault("its lists differ in length, and fanin reads only lists of one length"); }

/// How many of a leaf's lists have an element in a slot.
std::size_t depth_of(const Leaf& leaf, const Slots& slots, std::size_t slot) {
  if (slots.definitions == nullptr) return leaf.lists.size();
  return std::ranges::upper_bound(leaf.lists, slots.definitions[slot]) - leaf.lists.begin();
}

class ListReader final : public ColumnReader {
 public:
  ListReader(const Leaf& leaf, const ListShape& shape, std::span<const std::size_t> components,
             Conversion conversion, Room& room)
      : leaf_(leaf),
        room_(room),
        chunk_(leaf, room),
        spans_(shape.size() + 1, 1),
        columns_(components.size()) {
    for (std::size_t depth = shape.size(); depth-- > 0;) spans_[depth] = spans_[depth + 1] * shape[depth];
    room.take(spans_[0] * sizeof(Place));
    for (std::size_t place = 0; place < spans_[0]; ++place) {
      const auto starts = std::ranges::find_if(spans_, [&](std::size_t span) { return place % span == 0; });
      places_.push_back({static_cast<std::uint32_t>(starts - spans_.begin())});
    }
    for (const std::size_t place : components)
      places_[place].component = &components_.emplace_back(Component{Converter(leaf, conversion, room)});
  }

  void start(InputReader& file, const ColumnMetaData& chunk, std::size_t read_bytes) override {
    chunk_.start(file, chunk, read_bytes);
    slots_ = {};
    next_slot_ = 0;
  }
  void skip(std::uint64_t rows) override {
    while (rows != 0) rows -= gather(std::min<std::uint64_t>(rows, ready()));
  }
  std::size_t ready() override { return batch_rows; }

  std::span<const Column> read(std::size_t rows) override {
    gather(rows);
    const std::size_t width = leaf_.storage.width;
    for (std::size_t i = 0; i < components_.size(); ++i) {
      Component& component = components_[i];
      const auto* defined = reinterpret_cast<const std::uint8_t*>(component.defined.data());
      StoredValues values{rows, width, component.values.data()};
      if (width == 0) values.arrays = point_at_text(component, rows);
      columns_[i] =
          component.converter.convert(values, std::memchr(defined, 0, rows) != nullptr ? defined : nullptr);
    }
    return columns_;
  }

  void finish() override { require_sound(!has_slot(), "the column has more rows than its row group"); }

 private:
  struct Component {
    Converter converter;
    detail::ByteBuffer defined;
    detail::ByteBuffer values;  ///< Or the views of byte arrays.
    detail::ByteBuffer text;    ///< Byte arrays are copied, because a batch may span pages.
  };
  struct Place {
    std::uint32_t repetition;  ///< The level that its slot has.
    Component* component = nullptr;
  };

  bool has_slot() {
    if (next_slot_ < slots_.count) return true;
    if (chunk_.left() == 0) return false;
    slots_ = chunk_.read(chunk_.ready());
    next_slot_ = next_value_ = 0;
    return true;
  }

  /// Puts the stored values of the next rows into the components. Returns `rows`.
  std::size_t gather(std::size_t rows) {
    const std::size_t value_bytes = leaf_.storage.width == 0 ? sizeof(std::string_view) : leaf_.storage.width;
    for (Component& component : components_) {
      std::fill_n(room_.resize(component.defined, rows), rows, '\0');
      std::fill_n(room_.resize(component.values, rows * value_bytes), rows * value_bytes, '\0');
      room_.resize(component.text, 0);
    }
    for (std::size_t row = 0; row < rows; ++row) {
      for (std::size_t place = 0; place < places_.size(); ++next_slot_) {
        if (!has_slot()) {
          require_sound(place != 0, "the column has fewer rows than its row group");
          throw ragged();
        }
        if (slots_.repetitions[next_slot_] != places_[place].repetition) throw ragged();
        if (slots_.definitions == nullptr || slots_.definitions[next_slot_] == leaf_.max_definition) {
          if (places_[place].component != nullptr) store(*places_[place].component, row);
          ++next_value_;
          ++place;
        } else {
          const std::size_t span = spans_[depth_of(leaf_, slots_, next_slot_)];
          require_sound(place % span == 0, "a list goes on though it is null");
          place += span;
        }
      }
    }
    if (has_slot() && slots_.repetitions[next_slot_] != 0) throw ragged();
    return rows;
  }

  void store(Component& component, std::size_t row) {
    const std::string_view value =
        slots_.codes != nullptr ? chunk_.dictionary()[slots_.codes[next_value_]] : slots_.values[next_value_];
    component.defined.data()[row] = 1;
    const std::size_t width = leaf_.storage.width;
    char* const to = component.values.data() + row * width;
    if (width == sizeof(double)) {
      std::memcpy(to, value.data(), sizeof(double));
    } else if (width == sizeof(float)) {
      std::memcpy(to, value.data(), sizeof(float));
    } else if (width != 0) {
      value.copy(to, width);
    } else {
      const std::size_t end = component.text.size();
      value.copy(room_.resize(component.text, end + value.size()) + end, value.size());
      reinterpret_cast<std::string_view*>(component.values.data())[row] = value;
    }
  }

  static const std::string_view* point_at_text(Component& component, std::size_t rows) {
    auto* const arrays = reinterpret_cast<std::string_view*>(component.values.data());
    const char* at = component.text.data();
    for (std::size_t row = 0; row < rows; at += arrays[row++].size()) arrays[row] = {at, arrays[row].size()};
    return arrays;
  }

  const Leaf& leaf_;
  Room& room_;
  ChunkReader chunk_;
  std::vector<std::size_t> spans_;  ///< The places in a list of each depth, and then 1.
  std::vector<Place> places_;
  std::deque<Component> components_;
  std::vector<Column> columns_;
  Slots slots_;
  std::size_t next_slot_ = 0;
  std::size_t next_value_ = 0;
};

}  // namespace

std::unique_ptr<ColumnReader> list_reader(const Leaf& leaf, const ListShape& shape,
                                          std::span<const std::size_t> components, Conversion conversion,
                                          Room& room) {
  return std::make_unique<ListReader>(leaf, shape, components, conversion, room);
}

ListShape find_shape(const Leaf& leaf, ChunkReader& reader) {
  constexpr std::size_t most_slots = 1 << 20;
  ListShape shape(leaf.lists.size());
  ListShape lengths(shape.size());  // Of the lists that are open.
  const auto close_from = [&](std::size_t outermost) {
    for (std::size_t depth = outermost; depth < shape.size(); ++depth) {
      const std::uint32_t length = std::exchange(lengths[depth], 0);
      if (length != 0 && shape[depth] != 0 && length != shape[depth]) throw ragged();
      shape[depth] = std::max(shape[depth], length);
    }
  };
  for (std::size_t seen = 0; reader.left() != 0 && seen < most_slots && std::ranges::count(shape, 0) != 0;) {
    const Slots slots = reader.read(reader.ready());
    for (std::size_t slot = 0; slot < slots.count; ++slot, ++seen) {
      const std::size_t repetition = slots.repetitions[slot];
      close_from(repetition);
      const std::size_t filled = depth_of(leaf, slots, slot);
      for (std::size_t depth = std::max<std::size_t>(repetition, 1) - 1; depth < filled; ++depth)
        ++lengths[depth];
    }
  }
  if (reader.left() == 0) close_from(0);
  std::size_t places = 1;
  for (std::size_t depth = 0; depth < shape.size(); ++depth) {
    places *= std::max({shape[depth], lengths[depth], 1U});
    if (places > most_components)
      throw Fault(fmt::format("its lists hold over {} values a row", most_components));
  }
  return shape;
}

}  // namespace fanin::io::parquet
