#include "table/expression/rewriting.hpp"
#include "table/relations/operands.hpp"
#include "table/relations/operations.hpp"
#include "table/relations/projection.hpp"
#include "table/rows/batches.hpp"

namespace fanin::table {
namespace {

/// Chooses and renames columns. It has no node of its own: it only translates requests.
class Selection final : public Relation {
 public:
  Selection(RelationPtr input, const Names& lists) : input_(std::move(input)) {
    for (const auto& [name, column] : Operands(input_, "columns").named(lists))
      add(name, column, io::Visibility::listed);
    require_distinct_names(names_of(columns_));
    chosen_ = sources_;
    for (const io::ColumnInfo& column : input_->columns()) {
      if (column.visibility == io::Visibility::by_name && expression::is_origin_call(column.name) &&
          find_column(columns_, column.name) == nullptr)
        add(column.name, column.name, io::Visibility::by_name);
    }
  }

  Stream open(const Demand& demand) override {
    demand.describe("select " + joined(names_of(listed_columns(columns_))));
    Requests requests = demand.requests;
    for (io::ColumnRequest& request : requests) request.name = sources_[position_of(columns_, request.name)];
    const auto extra = column_that_sets_rows(input_->columns(), chosen_, names_of(requests));
    if (!extra) return input_->open(demand.of_input(std::move(requests)));

    requests.push_back({chosen_[*extra], io::Reading::key, true});
    Stream stream = input_->open(demand.of_input(std::move(requests)));
    stream.node = picked(stream.node, first_positions(demand.requests.size()));
    return stream;
  }

  bool pushes_filters() const override { return true; }
  bool take_filter(const expression::Syntax& condition) override {
    add_filter(input_, *expression::renamed(condition, [&](const std::string& name) {
                 return std::optional(sources_[position_of(columns_, name)]);
               }));
    return true;
  }
  void expect_limit(std::uint64_t rows) override { input_->expect_limit(rows); }

 private:
  void add(const std::string& name, const std::string& source, io::Visibility visibility) {
    io::ColumnInfo column = *find_column(input_->columns(), source);
    column.name = name;
    column.visibility = visibility;
    columns_.push_back(std::move(column));
    sources_.push_back(source);
  }

  RelationPtr input_;
  Names sources_;  ///< For each column, the input's.
  Names chosen_;   ///< Those that the user has named.
};

}  // namespace

Binder selection(Binder input, Names columns) {
  if (columns.empty()) throw detail::usage_error("select needs at least one column");
  return [input = std::move(input), columns = std::move(columns)](Names hints) {
    std::erase_if(hints, std::not_fn(expression::is_origin_call));
    add_hints(hints, columns);
    return std::make_unique<Selection>(input(hints), columns);
  };
}

}  // namespace fanin::table
