#include "io/parquet/schema.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "io/parquet/fault.hpp"

namespace fanin::io::parquet {
namespace {

bool is_unsigned(ColumnType type) { return type >= ColumnType::uint8 && type <= ColumnType::uint64; }
bool is_integer(ColumnType type) { return type >= ColumnType::int8 && type <= ColumnType::uint64; }
bool is_real(ColumnType type) { return type == ColumnType::float32 || type == ColumnType::float64; }

ColumnType common_number_type(ColumnType one, ColumnType other) {
  if (one == other) return one;
  if (is_real(one) && is_real(other)) return ColumnType::float64;
  if (!is_integer(one) || !is_integer(other)) return ColumnType::number;
  if (is_unsigned(one) == is_unsigned(other)) return std::max(one, other);
  return std::max(one, other) == ColumnType::uint64 ? ColumnType::number : ColumnType::int64;
}

/// An element's logical type, or the one that its converted type stands for.
LogicalType annotation_of(const SchemaElement& element) {
  if (element.logical_type || !element.converted_type) return element.logical_type.value_or(LogicalType());
  const TimeType millis{true, {.millis = Empty()}};
  const TimeType micros{true, {.micros = Empty()}};
  const ConvertedType converted = *element.converted_type;
  if (converted >= ConvertedType::uint8 && converted <= ConvertedType::int64) {
    const int number = static_cast<int>(converted) - static_cast<int>(ConvertedType::uint8);
    return {.integer = IntType{static_cast<std::int8_t>(8 << number % 4), converted >= ConvertedType::int8}};
  }
  switch (converted) {
    case ConvertedType::utf8: return {.string = Empty()};
    case ConvertedType::map:
    case ConvertedType::map_key_value: return {.map = Empty()};
    case ConvertedType::list: return {.list = Empty()};
    case ConvertedType::decimal:
      return {.decimal = DecimalType{element.scale.value_or(0), element.precision.value_or(0)}};
    case ConvertedType::date: return {.date = Empty()};
    case ConvertedType::time_millis: return {.time = millis};
    case ConvertedType::time_micros: return {.time = micros};
    case ConvertedType::timestamp_millis: return {.timestamp = millis};
    case ConvertedType::timestamp_micros: return {.timestamp = micros};
    default: return {};
  }
}

Storage storage_of(const SchemaElement& element) {
  constexpr std::array<std::size_t, 7> widths{1, 4, 8, 12, 4, 8, 0};
  const PhysicalType type = *element.type;
  if (type == PhysicalType::fixed_len_byte_array) {
    require_sound(element.type_length.value_or(0) > 0, "a column of fixed length has none");
    return {type, static_cast<std::size_t>(*element.type_length)};
  }
  require_sound(static_cast<unsigned>(type) < widths.size(), "a column has an unknown type");
  return {type, widths[static_cast<unsigned>(type)]};
}

void set_type(Leaf& leaf, Meaning meaning, ColumnType type, std::string description) {
  leaf.meaning = meaning;
  leaf.type.type = type;
  leaf.type.float16 = meaning == Meaning::float16;
  leaf.description = std::move(description);
}

void set_integer(Leaf& leaf, IntType type) {
  const unsigned size = std::countr_zero(std::bit_ceil(std::clamp<unsigned>(type.bit_width / 8, 1, 8)));
  set_type(
      leaf, type.is_signed ? Meaning::integer : Meaning::unsigned_integer,
      static_cast<ColumnType>(static_cast<int>(type.is_signed ? ColumnType::int8 : ColumnType::uint8) + size),
      fmt::format("{}int{}", type.is_signed ? "" : "u", 8 << size));
}

void set_decimal(Leaf& leaf, DecimalType decimal) {
  constexpr int digits_of_double = 15;
  constexpr int digits_of_int64 = 18;
  constexpr int digits_of_int128 = 38;
  constexpr int most_digits = 76;
  const auto [places, digits] = decimal;
  ColumnType type = ColumnType::cell;
  if (places > 0 && digits <= digits_of_double) type = ColumnType::float64;
  if (places == 0 && digits <= digits_of_int128)
    type = digits <= digits_of_int64 ? ColumnType::int64 : ColumnType::number;
  set_type(leaf, Meaning::decimal, type, fmt::format("decimal({},{})", digits, places));
  leaf.type.decimal_places = places;
  if (places < 0 || places > most_digits || digits > most_digits)
    leaf.refusal = fmt::format("it is a {}, and fanin reads up to {} digits", leaf.description, most_digits);
}

void set_time(Leaf& leaf, Meaning meaning, IsoUnits units, std::string description) {
  set_type(leaf, meaning, units.is_date() ? ColumnType::int32 : ColumnType::int64, std::move(description));
  leaf.step_ns = units.step_ns;
  leaf.type.units = units.text();
  leaf.type.calendar = iso_calendar;
}

void interpret_integers(Leaf& leaf, const LogicalType& annotation) {
  const std::optional<TimeType>& time = annotation.time ? annotation.time : annotation.timestamp;
  if (annotation.decimal) return set_decimal(leaf, *annotation.decimal);
  if (annotation.date) return set_time(leaf, Meaning::integer, {}, "date");
  if (!time || !(time->unit.millis || time->unit.micros || time->unit.nanos))
    return set_integer(
        leaf, annotation.integer.value_or(IntType{static_cast<std::int8_t>(8 * leaf.storage.width), true}));
  leaf.step_ns = time->unit.millis ? 1'000'000 : time->unit.micros ? 1000 : 1;
  if (annotation.time) return set_type(leaf, Meaning::time_of_day, ColumnType::text, "time of day");
  set_time(leaf, Meaning::integer, {leaf.step_ns, time->is_adjusted_to_utc}, "timestamp");
}

void interpret(Leaf& leaf, const SchemaElement& element) {
  leaf.storage = storage_of(element);
  const LogicalType annotation = annotation_of(element);
  const std::size_t width = leaf.storage.width;
  switch (leaf.storage.type) {
    case PhysicalType::boolean: set_type(leaf, Meaning::boolean, ColumnType::uint8, "bool"); break;
    case PhysicalType::int32:
    case PhysicalType::int64: interpret_integers(leaf, annotation); break;
    case PhysicalType::int96: set_time(leaf, Meaning::int96_time, {.step_ns = 1}, "timestamp (int96)"); break;
    case PhysicalType::float32: set_type(leaf, Meaning::real, ColumnType::float32, "float32"); break;
    case PhysicalType::float64: set_type(leaf, Meaning::real, ColumnType::float64, "float64"); break;
    default:
      set_type(leaf, Meaning::bytes, ColumnType::text, annotation.string ? "string" : "bytes");
      if (annotation.decimal) set_decimal(leaf, *annotation.decimal);
      if (annotation.float16 && width == 2) set_type(leaf, Meaning::float16, ColumnType::float32, "float16");
      if (annotation.uuid && width == 16) set_type(leaf, Meaning::uuid, ColumnType::text, "uuid");
      if (element.converted_type == ConvertedType::interval && width == 12)
        set_type(leaf, Meaning::interval, ColumnType::text, "interval");
  }
  if (annotation.unknown) {
    leaf.type.is_null = true;
    leaf.description = "null";
  }
}

/// Turns the tree of a file's schema into its columns.
class SchemaWalk {
 public:
  SchemaWalk(const std::vector<SchemaElement>& elements, Room& room) : rest_(elements), room_(room) {}

  FileSchema run() {
    for (int children = take().num_children.value_or(0); children > 0; --children) add_field({}, 0);
    require_sound(rest_.empty(), "its schema is no tree");
    return std::move(schema_);
  }

 private:
  const SchemaElement& take() {
    require_sound(!rest_.empty(), "its schema is no tree");
    return std::exchange(rest_, rest_.subspan(1)).front();
  }
  static bool is_group(const SchemaElement& element) {
    return element.num_children.value_or(0) > 0 || !element.type;
  }

  /// `leaf` has what the elements above have given it.
  void add_field(Leaf leaf, int depth) {
    const SchemaElement& element = take();
    leaf.name += (depth == 0 ? "" : ".") + element.name;
    add(std::move(leaf), element, depth);
  }

  static void descend(Leaf& leaf, const SchemaElement& element) {
    if (element.repetition.value_or(Repetition::required) != Repetition::required) ++leaf.max_definition;
    if (element.repetition == Repetition::repeated) leaf.lists.push_back(leaf.max_definition);
  }

  void add(Leaf leaf, const SchemaElement& element, int depth) {
    constexpr int deepest = 100;
    if (depth > deepest) throw Fault(fmt::format("its columns are nested over {} deep", deepest));
    room_.take(2 * sizeof leaf + leaf.name.size());
    descend(leaf, element);
    leaf.chunk = schema_.chunks;
    if (!is_group(element)) {
      interpret(leaf, element);
      ++schema_.chunks;
      return schema_.leaves.push_back(std::move(leaf));
    }
    const LogicalType annotation = annotation_of(element);
    if (annotation.list && element.num_children == 1)
      return add_elements(std::move(leaf), element, depth + 1);
    if (annotation.map) return refuse(std::move(leaf), element, "map");
    if (annotation.variant) return refuse(std::move(leaf), element, "variant");
    if (!leaf.lists.empty()) return refuse(std::move(leaf), element, "list of structs");
    for (int children = element.num_children.value_or(0); children > 0; --children)
      add_field(leaf, depth + 1);
  }

  /// Current writers use three-level lists, with a repeated group around the element. Older ones repeat the
  /// element itself.
  void add_elements(Leaf leaf, const SchemaElement& list, int depth) {
    const SchemaElement& repeated = take();
    if (repeated.num_children != 1 || repeated.name == "array" || repeated.name == list.name + "_tuple")
      return add(std::move(leaf), repeated, depth);
    descend(leaf, repeated);
    add(std::move(leaf), take(), depth);
  }

  void refuse(Leaf leaf, const SchemaElement& group, const char* kind) {
    for (std::int64_t left = group.num_children.value_or(0); left > 0; --left) {
      const SchemaElement& element = take();
      left += std::max(0, element.num_children.value_or(0));
      schema_.chunks += is_group(element) ? 0 : 1;
    }
    leaf.lists.clear();
    leaf.description = kind;
    leaf.refusal = fmt::format("it is a {}, which fanin does not read", kind);
    schema_.leaves.push_back(std::move(leaf));
  }

  std::span<const SchemaElement> rest_;
  Room& room_;
  FileSchema schema_;
};

void add_units(const std::vector<KeyValue>& pairs, std::vector<Leaf>& leaves) {
  std::map<std::string_view, std::string_view> units;
  std::map<std::string_view, std::string_view> calendars;
  for (const KeyValue& pair : pairs) {
    const std::string_view key = pair.key;
    if (pair.value && key.starts_with(units_key)) units[key.substr(units_key.size())] = *pair.value;
    if (pair.value && key.starts_with(calendar_key)) calendars[key.substr(calendar_key.size())] = *pair.value;
  }
  for (Leaf& leaf : leaves) {
    const auto found = units.find(leaf.name);
    if (found == units.end() || leaf.step_ns != 0 || leaf.type.type == ColumnType::text) continue;
    leaf.type.units = found->second;
    leaf.type.calendar = calendars[leaf.name];
  }
}

}  // namespace

std::string ValueType::in_words() const {
  if (type == ColumnType::text) return "text";
  if (type == ColumnType::cell) return "long decimals";
  if (const auto iso = iso_units()) return iso->is_date() ? "dates" : "timestamps";
  if (units.empty()) return "numbers";
  return "numbers in the units " + detail::in_quotes(calendar.empty() ? units : units + ", " + calendar);
}

std::optional<ValueType> common_type(const ValueType& one, const ValueType& other) {
  if (one.is_null || other.is_null || one == other) return one.is_null ? other : one;
  if (one.type == ColumnType::text || other.type == ColumnType::text) return std::nullopt;
  ValueType common = one;
  common.type = common_number_type(one.type, other.type);
  common.float16 &= other.float16;
  common.decimal_places.reset();
  if (one.decimal_places && other.decimal_places)
    common.decimal_places = std::max(one.decimal_places, other.decimal_places);
  if (one.type == ColumnType::cell || other.type == ColumnType::cell) {
    if (!common.decimal_places) return std::nullopt;
    common.type = ColumnType::cell;
  }
  const auto first = one.iso_units();
  const auto second = other.iso_units();
  if (first && second && is_integer(one.type) && is_integer(other.type)) {
    common.units = IsoUnits{std::min(first->step_ns, second->step_ns), first->utc || second->utc}.text();
  } else if (one.units != other.units || one.calendar != other.calendar) {
    return std::nullopt;
  }
  return common;
}

FileSchema schema_of(const FileMetaData& metadata, Room& room) {
  FileSchema schema = SchemaWalk(metadata.schema, room).run();
  if (metadata.key_value_metadata) add_units(*metadata.key_value_metadata, schema.leaves);
  return schema;
}

}  // namespace fanin::io::parquet
