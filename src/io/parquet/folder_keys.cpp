#include "io/parquet/folder_keys.hpp"

#include <algorithm>
#include <charconv>
#include <chrono>

namespace fanin::io::parquet {
namespace {

/// Whether all of `text` is such a number.
template <class T>
bool reads_as(std::string_view text, T& number, int base = 10) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, base);
  return error == std::errc() && end == text.data() + text.size();
}

/// Decodes percent escapes, such as %2F.
std::string unescaped(std::string_view text) {
  std::string plain;
  for (std::size_t at = 0; at < text.size(); ++at) {
    unsigned char byte = 0;
    const bool escapes =
        text[at] == '%' && at + 2 < text.size() && reads_as(text.substr(at + 1, 2), byte, 16);
    plain += escapes ? static_cast<char>(byte) : text[at];
    at += escapes ? 2 : 0;
  }
  return plain;
}

/// Calls `visit` with the key and the value of each such folder of a file. A null is empty.
template <class Visit>
void for_each_pair(std::string_view path, Visit visit) {
  for (std::size_t end = path.find('/'); end != std::string_view::npos; end = path.find('/')) {
    const std::string_view folder = path.substr(0, end);
    path.remove_prefix(end + 1);
    const std::size_t equals = folder.find('=');
    if (equals == 0 || equals == std::string_view::npos) continue;
    const std::string_view value = folder.substr(equals + 1);
    visit(unescaped(folder.substr(0, equals)), value == "__HIVE_DEFAULT_PARTITION__" ? "" : unescaped(value));
  }
}

std::optional<std::string> written_value(std::string_view path, std::string_view name) {
  std::optional<std::string> found;
  for_each_pair(path, [&](const std::string& key, const std::string& value) {
    if (key == name) found = value;
  });
  return found;
}

std::optional<std::int64_t> plain_integer(const std::string& text) {
  std::int64_t number = 0;
  return reads_as(text, number) && std::to_string(number) == text ? std::optional(number) : std::nullopt;
}

/// The days since 1970, for a date such as 2026-01-31.
std::optional<std::int64_t> days_of(std::string_view text) {
  unsigned year = 0;
  unsigned month = 0;
  unsigned day = 0;
  if (text.size() != 10 || text[4] != '-' || text[7] != '-' || !reads_as(text.substr(0, 4), year) ||
      !reads_as(text.substr(5, 2), month) || !reads_as(text.substr(8), day))
    return std::nullopt;
  const std::chrono::year_month_day date = std::chrono::year(static_cast<int>(year)) / month / day;
  if (!date.ok()) return std::nullopt;
  return std::chrono::sys_days(date).time_since_epoch().count();
}

bool is_number(const std::string& text) {
  const detail::ByteBuffer padded(text);
  return (bit(static_cast<Kind>(CellFormat().parse(padded.view()).index())) & number_kinds) != 0;
}

/// What all values of a key have in common.
struct KeyValues {
  std::string name;
  std::string first;
  bool vary = false;
  bool are_null = true;
  bool are_integers = true;
  bool are_dates = true;
  bool are_numbers = true;

  void add(const std::string& value) {
    vary = vary || value != first;
    if (value.empty()) return;
    are_null = false;
    are_integers = are_integers && plain_integer(value);
    are_dates = are_dates && days_of(value);
    are_numbers = are_numbers && (are_integers || is_number(value));
  }

  ValueType type() const {
    if (are_null) return {.is_null = true};
    if (are_integers) return {ColumnType::int64};
    if (are_dates)
      return {.type = ColumnType::int32, .units = IsoUnits().text(), .calendar = std::string(iso_calendar)};
    return {are_numbers ? ColumnType::cell : ColumnType::text};
  }
};

}  // namespace

Value FolderKey::value_in(std::string_view path, Reading reading, detail::ByteBuffer& storage) const {
  const std::string value = written_value(path, name).value_or("");
  if (value.empty()) return {};
  if (type.type == ColumnType::int64) return *plain_integer(value);
  if (type.type == ColumnType::int32) return *days_of(value);
  storage = detail::ByteBuffer(value);
  return type.type == ColumnType::cell && reading != Reading::key ? CellFormat().parse(storage.view())
                                                                  : storage.view();
}

std::vector<FolderKey> folder_keys(std::span<const InputFile> files, const std::string& given) {
  std::vector<KeyValues> seen;
  for (const InputFile& file : files) {
    for_each_pair(file.path, [&](const std::string& name, const std::string& value) {
      const auto known = std::ranges::find(seen, name, &KeyValues::name);
      (known != seen.end() ? *known : seen.emplace_back(KeyValues{name, value})).add(value);
    });
  }
  std::vector<FolderKey> keys;
  for (const KeyValues& values : seen) {
    const auto has_it = [&](const InputFile& file) { return has_folder_key(file.path, values.name); };
    keys.push_back({values.name, values.type(),
                    !values.vary && written_value(given + '/', values.name) == values.first &&
                        std::ranges::all_of(files, has_it)});
  }
  return keys;
}

bool has_folder_key(std::string_view path, std::string_view name) {
  return written_value(path, name).has_value();
}

}  // namespace fanin::io::parquet
