#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "fanin/detail/base/function_ref.hpp"

namespace fanin {

/// An option that an error message mentions, optionally with a suggested value. `name` is its C++ name, such
/// as "skip".
struct Setting {
  using Value = std::variant<std::monostate, bool, std::int64_t, std::string>;
  std::string name;
  Value value;

  bool operator==(const Setting&) const = default;
};

/// Formats a setting in one front end's syntax, such as `--skip 3` for the program.
using SettingStyle = std::string (*)(const Setting&);
/// The library's own style: `skip = 3`.
std::string as_cpp_option(const Setting& setting);

/// The library's exception type. When a collective call throws, every rank gets the same error.
class Error : public std::runtime_error {
 public:
  enum class Kind {
    failed,     ///< Something went wrong on a rank.
    input,      ///< Bad data. The cause names the place.
    usage,      ///< A wrong call.
    cancelled,  ///< `Context::cancel`, or a signal.
    suspended,  ///< The job saved a checkpoint on request. Run it again to resume.
  };

  explicit Error(const std::string& cause, Kind kind = Kind::failed);
  /// The error that all ranks have agreed on. `what()` then names the rank and the stage as well.
  Error(const std::string& cause, Kind kind, int rank, std::string_view stage);

  Kind kind() const noexcept { return kind_; }
  std::string_view cause() const noexcept { return {what(), cause_size_}; }
  /// `cause()` and `what()`, with their settings formatted in `style`.
  std::string cause(SettingStyle style) const;
  std::string message(SettingStyle style) const { return cause(style) + (what() + cause_size_); }
  /// The settings that the cause names.
  std::vector<Setting> settings() const;
  /// The cause with its settings still as placeholders, for building another error from it.
  const char* unworded_cause() const noexcept { return unworded_.what(); }
  /// The rank where the error arose, or -1 if it has not been shared with the other ranks.
  int rank() const noexcept { return rank_; }
  /// 2 for a usage error, 75 (`EX_TEMPFAIL`) for a suspended job, otherwise 1.
  int exit_status() const noexcept;

 private:
  std::runtime_error unworded_;  ///< Used as a string whose copy constructor cannot throw.
  Kind kind_;
  int rank_ = -1;
  std::size_t cause_size_;
};

namespace detail {

inline Error input_error(const std::string& cause) { return Error(cause, Error::Kind::input); }
inline Error usage_error(const std::string& cause) { return Error(cause, Error::Kind::usage); }

/// A placeholder for a `Setting` in an error or a note, which each front end formats in its own syntax.
/// `"pass " + setting("skip", 3)` becomes "pass --skip 3" in the program.
std::string setting(std::string_view name, const Setting::Value& value = {});
/// Replaces each `setting` placeholder in `text` with its form in `style`.
std::string worded(std::string_view text, SettingStyle style);

/// "`action`: " and the description of `errno`.
Error system_error(std::string_view action, Error::Kind kind = Error::Kind::failed);

/// `text` with control characters escaped, so that it is safe on a terminal.
std::string printable(std::string_view text);

/// Quotes a user's text for a message. It escapes control characters, and truncates long text.
std::string in_quotes(std::string_view text);

/// `item(0)`, `item(1)`, ... with commas between. A long list ends in "and N more".
std::string listed(std::size_t count, FunctionRef<std::string(std::size_t)> item);

}  // namespace detail
}  // namespace fanin
