#pragma once

#include <map>

#include "table/relations/relation.hpp"

// Operands: what users may write in place of a column. That is a column's name, an N x k column, or an
// expression.

namespace fanin::table {

/// An item of a list such as `ring=bin(r,0.1),Halo`.
struct NamedOperand {
  std::string name;    ///< Of the result.
  std::string column;  ///< In the relation.
};

/// Resolves operands to a relation's columns. For an expression, it adds an internal column to the relation.
class Operands {
 public:
  /// `argument` names the list in messages, as a `Setting` does.
  Operands(RelationPtr& relation, const char* argument)
      : relation_(relation), label_(detail::setting(argument)) {}

  /// Whether `text` is exactly a column's name, or an N x k column's.
  bool is_column(const std::string& text) const;
  /// The one column that `text` stands for.
  std::string column(const std::string& text);
  /// The same, but an N x k column stands for its components.
  Names columns(const std::string& text);
  /// The strings of `lists`, split at their commas unless they are columns' names.
  Names items(const Names& lists) const;
  /// The items, each with its `NAME=` if it has one, and with components in the place of N x k columns.
  std::vector<NamedOperand> named(const Names& lists);

 private:
  std::string computed(const std::string& text, bool may_be_constant);
  expression::Syntax parsed(const std::string& text) const;

  RelationPtr& relation_;
  std::string label_;
  std::map<std::string, std::string> computed_;
};

/// The positions of `separator` outside quotes and brackets.
std::vector<std::size_t> top_level_places(const std::string& text, char separator);
/// Splits `LEFT=RIGHT` at its first `=` that is no part of a comparison.
std::optional<std::pair<std::string, std::string>> split_at_equals(const std::string& text);
/// Splits at commas outside quotes and brackets, and trims the parts.
Names split_list(const std::string& list);

/// Adds every name that these operands, or lists of them, may turn out to use.
void add_hints(Names& hints, const Names& texts);
/// Refuses two results of one name.
void require_distinct_names(Names names);

}  // namespace fanin::table
