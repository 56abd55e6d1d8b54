#include "io/hdf5/pandas.hpp"

#include <algorithm>
#include <array>
#include <filesystem>

#include "io/hdf5/attribute.hpp"

namespace fanin::io::hdf5 {
namespace {

std::string group_path(const Variable& records) { return std::filesystem::path(records.path).parent_path(); }

/// Of a type such as "datetime64[us]". Before pandas 2, all were nanoseconds, and the type did not say so.
std::string time_unit(std::string_view type) {
  const std::string_view unit = type.substr(std::min(type.find('['), type.size()));
  if (unit.starts_with("[s")) return "seconds";
  if (unit.starts_with("[ms")) return "milliseconds";
  return unit.starts_with("[us") ? "microseconds" : "nanoseconds";
}

std::string mapped(const std::map<std::string, std::string>& paths, const std::string& path) {
  const auto entry = paths.find(path);
  return entry != paths.end() ? entry->second : path;
}

}  // namespace

std::unique_ptr<PandasFrame> PandasFrame::of(const Variable& records) {
  if (!records.path.ends_with("/table") || !is_compound(records.dataset)) return nullptr;
  Handle group = Handle::if_valid(H5Gopen2(records.dataset, group_path(records).c_str(), H5P_DEFAULT));
  if (group.empty() || !text_attribute(group, "pandas_type")) return nullptr;
  return std::make_unique<PandasFrame>(records, std::move(group));
}

PandasFrame::PandasFrame(const Variable& records, Handle group)
    : records_(records), group_(std::move(group)), info_(text_attribute(group_, "info").value_or("")) {
  for (int block = 0;; ++block) {
    const std::string member = "values_block_" + std::to_string(block);
    const auto pickled = text_attribute(records.dataset, member + "_kind");
    if (!pickled) break;
    const Pickle names(*pickled);
    for (std::size_t i = 0; i < names.root().items.size(); ++i)
      add_name("." + member + "[" + std::to_string(i) + "]", names.item(names.root(), i).text);
  }
  add_name(".index", info_.value(info_.value(info_.root(), "index"), "index_name").text);
}

void PandasFrame::add_name(const std::string& stored_path, const std::string& name) {
  if (name.empty() || H5Tget_member_index(records_.type, name.c_str()) >= 0) return;
  if (stored_paths_.emplace("." + name, stored_path).second) named_paths_[stored_path] = "." + name;
}

std::string PandasFrame::named_path(const std::string& stored_path) const {
  return mapped(named_paths_, stored_path);
}

std::string PandasFrame::stored_path(const std::string& named_path) const {
  return mapped(stored_paths_, named_path);
}

void PandasFrame::interpret(const std::string& member, StoredColumn& column) const {
  const bool is_index = member == "index";
  const std::string type =
      text_attribute(records_.dataset, member + (is_index ? "_kind" : "_dtype")).value_or("");
  Conventions& conventions = column.conventions;
  if (text_attribute(records_.dataset, member + "_meta") == "category") {
    column.categories = {records_.file_path(),
                         std::filesystem::path(group_path(records_)) / "meta" / member / "meta", "values"};
  } else if (type.starts_with("datetime64")) {
    conventions.units = time_unit(type) + " since 1970-01-01";
    conventions.calendar = "proleptic_gregorian";
    column.has_time_zone = !is_in_utc(member);
  } else if (type.starts_with("timedelta64")) {
    conventions.units = time_unit(type);
  } else if (column.field.cell.is_string() && !is_index) {
    conventions.text_markers = {text_attribute(group_, "nan_rep").value_or("nan")};
  } else {
    return;
  }
  if (!conventions.units.empty()) conventions.markers = {std::numeric_limits<std::int64_t>::min()};
  conventions.revised = true;
}

bool PandasFrame::is_in_utc(const std::string& member) const {
  // A zone is absent, a name, or a call such as pytz._UTC(), ZoneInfo("UTC") or timezone(timedelta(0, 0, 0)).
  const Pickle::Node& zone = info_.value(info_.value(info_.root(), member), "tz");
  const Pickle::Node& argument = info_.item(info_.item(zone, 1), 0);
  const auto names_utc = [](const Pickle::Node* node) { return node->text.ends_with("UTC"); };
  if (std::ranges::any_of(std::array{&zone, &info_.item(zone, 0), &argument}, names_utc)) return true;
  if (info_.item(argument, 0).text == "datetime.timedelta") {
    const Pickle::Node& offset = info_.item(argument, 1);
    return info_.item(offset, 0).text == "0" && info_.item(offset, 1).text == "0";
  }
  return zone.text.empty() && zone.items.empty();
}

}  // namespace fanin::io::hdf5
