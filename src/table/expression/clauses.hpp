#pragma once

#include <memory>
#include <string>
#include <vector>

#include "table/columns.hpp"
#include "table/expression/program.hpp"

namespace fanin::table::expression {

/// A sequence of lets and filters over one input, which compile to one program. Each sees the earlier lets,
/// and only the rows that passed the earlier filters.
class Clauses {
 public:
  explicit Clauses(Columns input) : columns_(input), formulas_(std::move(input)) {}

  /// The input's, and the lets.
  const Columns& columns() const { return columns_; }
  bool is_let(const std::string& name) const;
  /// The input column behind `name`: the one that it aliases, or from whose `epoch` it is computed.
  std::string time_behind(const std::string& name);
  bool has_room_for(const Syntax& syntax) const { return formulas_.has_room_for(syntax); }
  bool has_conditions() const { return !conditions_.empty(); }
  /// Whether the only clauses are internal lets that operations have added.
  bool only_hidden_lets() const;

  // Both throw a `Syntax::mistake`.

  void add_let(const Syntax& syntax, io::Visibility visibility = io::Visibility::listed);
  void add_condition(const Syntax& syntax);

  Program compile(const Requests& requests);
  /// Everything that such a program is made from, for a fingerprint.
  std::string definition(const Requests& requests) const;
  /// For a plan: the conditions, and the lets that they or the requests need, in their order.
  Names describe(const Requests& requests) const;

 private:
  struct Clause {
    Syntax syntax;  ///< A condition has no name.
    io::Visibility visibility = io::Visibility::listed;
  };

  io::ColumnInfo describe_let(const Syntax& syntax, const Formula& formula) const;
  /// For a formula whose result is not a number, the input column whose type it has.
  const io::ColumnInfo* text_passed_on(const Formula& formula) const;

  Columns columns_;
  Formulas formulas_;
  std::vector<Clause> clauses_;
  std::vector<std::size_t> conditions_;
};

/// Wraps `source`, which was opened with the program's requests, so that the program runs on each batch.
/// `check`, if set, sees each batch first.
std::unique_ptr<io::TableSource> evaluated(std::unique_ptr<io::TableSource> source, Program program,
                                           std::string definition,
                                           std::function<void(const io::Batch&)> check = {});

}  // namespace fanin::table::expression
