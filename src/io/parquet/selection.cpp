#include "io/parquet/selection.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace fanin::io::parquet {
namespace {

/// A wider number still fits, since each batch has its own type. A finer time resolution does not.
bool fits(const Leaf& leaf, const Field& field) {
  const std::optional<ValueType> common = common_type(field.type, leaf.type);
  return common && leaf.lists.size() == field.shape.size() &&
         (common->type == ColumnType::cell) == (field.type.type == ColumnType::cell) &&
         (leaf.step_ns == 0 || !field.type.iso_units() || leaf.step_ns >= field.type.iso_units()->step_ns);
}

}  // namespace

Selection::Selection(std::shared_ptr<const Catalog> catalog, std::span<const ColumnRequest> requests,
                     const std::string& first_file)
    : catalog_(std::move(catalog)) {
  std::map<std::pair<const Field*, Conversion::Decimals>, std::size_t> feed_of;
  for (const ColumnRequest& request : requests) {
    const TableColumn& column = catalog_->find(request, first_file);
    Choice& choice = choices_.emplace_back(Choice{&column, request.reading});
    if (column.field == nullptr) continue;
    const auto decimals = column.type().type == ColumnType::cell && request.reading == Reading::key
                              ? Conversion::Decimals::text
                              : Conversion::Decimals::numbers;
    choice.feed = feed_of.try_emplace({column.field, decimals}, feeds_.size()).first->second;
    if (choice.feed == feeds_.size()) feeds_.push_back({column.field, decimals});
    std::vector<std::size_t>& components = feeds_[choice.feed].components;
    choice.component = std::ranges::find(components, column.component) - components.begin();
    if (choice.component == components.size()) components.push_back(column.component);
  }
}

std::vector<FeedSource> Selection::sources_in(const Footer& footer, const InputFile& file) const {
  std::multimap<const Field*, const Leaf*> leaves;
  for (const Leaf& leaf : footer.leaves) leaves.emplace(catalog_->field_of(leaf, footer.leaves), &leaf);
  std::vector<FeedSource> sources;
  for (const Feed& feed : feeds_) {
    const Field& field = *feed.field;
    const auto refusal = [&](const std::string& cause) {
      return detail::input_error(place_of(display_name(file), field.name) + ": " + cause);
    };
    FeedSource& source = sources.emplace_back();
    const auto found = leaves.find(&field);
    if (found == leaves.end() && has_folder_key(file.path, field.name))
      throw refusal(
          "this file has it only in a folder's name, and others as a column: run the job on each apart");
    if (found == leaves.end() || found->second->type.is_null) continue;
    const Leaf& leaf = *found->second;
    if (leaves.count(&field) > 1) throw refusal("two columns have that name");
    if (!leaf.refusal.empty()) throw refusal(leaf.refusal);
    if (!fits(leaf, field)) {
      throw refusal(
          fmt::format("its type, {}{}, does not fit that of the first file: convert one of them, or run "
                      "the job on each apart",
                      leaf.lists.empty() ? "" : "list of ", leaf.description));
    }
    const std::optional<IsoUnits> units = field.type.iso_units();
    source = {&leaf, {units && leaf.step_ns != 0 ? leaf.step_ns / units->step_ns : 1, feed.decimals}};
  }
  return sources;
}

Value Selection::attribute(std::size_t request, const std::string& name) const {
  const ValueType& type = choices_[request].column->type();
  const std::string& value = name == "units" ? type.units : type.calendar;
  return (name == "units" || name == "calendar") && !value.empty() ? Value(std::string_view(value)) : Value();
}

}  // namespace fanin::io::parquet
