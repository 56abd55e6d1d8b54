#pragma once

#include "table/expression/clauses.hpp"
#include "table/relations/relation.hpp"

namespace fanin::table {

class Scan;

/// Lets and filters over another relation. Consecutive ones share one projection.
///
/// Every source, whether files or a stored result, has a projection above it. A source returns times in its
/// own units, which may differ between files. The projection converts them to `common_time_units` for a
/// request with `decoded_time`.
class Projection final : public Relation {
 public:
  /// `raw` are the columns that come directly from such a source.
  explicit Projection(RelationPtr input, Names raw = {});

  /// Whether a let or a filter fits into this projection. Otherwise it needs a new one.
  bool has_room_for(const expression::Syntax& syntax) const;
  /// Whether its expressions can call `file` and `attr` themselves.
  bool knows_origins() const { return scan_ != nullptr; }
  void add_let(const expression::Syntax& definition, io::Visibility visibility);

  Stream open(const Demand& demand) override;
  bool pushes_filters() const override { return !clauses_.has_conditions() && input_->pushes_filters(); }
  bool take_filter(const expression::Syntax& condition) override;
  void add_condition(const expression::Syntax& condition) { clauses_.add_condition(condition); }
  void expect_limit(std::uint64_t rows) override;
  [[noreturn]] void refuse_column(const std::string& name) override;

 private:
  bool is_raw(const std::string& input_column) const;
  /// Rewrites requests for decoded times into requests for seconds since 1970. Returns the input columns that
  /// are converted in this way.
  Names convert_times(Requests& requests, bool lists_epochs);
  Stream evaluate(const Demand& input_demand, expression::Program program, const std::string& definition);

  RelationPtr input_;
  Scan* scan_;
  Names raw_;
  expression::Clauses clauses_;
};

// These put a projection above `relation` if need be.

void add_let(RelationPtr& relation, const expression::Syntax& definition,
             io::Visibility visibility = io::Visibility::listed);
/// Adds a filter, and pushes it down as far as its condition allows.
void add_filter(RelationPtr& relation, const expression::Syntax& condition);
/// A source, ready for the operations above it.
RelationPtr as_source(RelationPtr source);

/// The hints for an expression's input.
Names hints_of(const expression::Syntax& syntax);

}  // namespace fanin::table
