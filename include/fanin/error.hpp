#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "fanin/detail/base/function_ref.hpp"

namespace fanin {

/// An option or an argument that a message names, perhaps with the value that would help. The name is the one
/// in C++, such as "skip".
struct Setting {
  using Value = std::variant<std::monostate, bool, std::int64_t, std::string>;
  std::string name;
  Value value;

  bool operator==(const Setting&) const = default;
};

/// Words a setting as the users of one front end write it, such as `--skip 3`.
using SettingStyle = std::string (*)(const Setting&);
/// The library's own style: `skip = 3`.
std::string as_cpp_option(const Setting& setting);

/// What ends a job. One that leaves a collective call is the same on every rank.
class Error : public std::runtime_error {
 public:
  enum class Kind {
    failed,     ///< Something went wrong on a rank.
    input,      ///< The data is at fault, and the cause names the place.
    usage,      ///< A wrong call.
    cancelled,  ///< `Context::cancel`, or a signal.
    suspended,  ///< The job saved a checkpoint on request, and can be run again to go on.
  };

  explicit Error(const std::string& cause, Kind kind = Kind::failed);
  /// The error that all ranks have agreed on. `what()` then names the rank and the stage as well.
  Error(const std::string& cause, Kind kind, int rank, std::string_view stage);

  Kind kind() const noexcept { return kind_; }
  std::string_view cause() const noexcept { return {what(), cause_size_}; }
  /// The same, or `what()`, with the settings worded in another style.
  std::string cause(SettingStyle style) const;
  std::string message(SettingStyle style) const { return cause(style) + (what() + cause_size_); }
  /// The settings that the cause names.
  std::vector<Setting> settings() const;
  /// The cause as it was given, for building another error from it.
  const char* unworded_cause() const noexcept { return unworded_.what(); }
  /// The rank where it arose, or -1 if the other ranks have not heard of it.
  int rank() const noexcept { return rank_; }
  /// 2 for a wrong call, 75 (`EX_TEMPFAIL`) for a suspended job, otherwise 1.
  int exit_status() const noexcept;

 private:
  std::runtime_error unworded_;  ///< A string that is copied without throwing.
  Kind kind_;
  int rank_ = -1;
  std::size_t cause_size_;
};

namespace detail {

inline Error input_error(const std::string& cause) { return Error(cause, Error::Kind::input); }
inline Error usage_error(const std::string& cause) { return Error(cause, Error::Kind::usage); }

/// Stands for a `Setting` in the text of an error or a note, until a front end words it:
/// `"pass " + setting("skip", 3)` becomes "pass --skip 3" in the program.
std::string setting(std::string_view name, const Setting::Value& value = {});
/// `text` with each `setting` worded in `style`.
std::string worded(std::string_view text, SettingStyle style);

/// "`action`: " and the description of `errno`.
Error system_error(std::string_view action, Error::Kind kind = Error::Kind::failed);

/// `text` with control characters escaped, so that it is safe on a terminal.
std::string printable(std::string_view text);

/// Users' text for a message: printable, in double quotes, and cut short if it is long.
std::string in_quotes(std::string_view text);

/// `item(0)`, `item(1)`, ... with commas between. A long list ends in "and N more".
std::string listed(std::size_t count, FunctionRef<std::string(std::size_t)> item);

}  // namespace detail
}  // namespace fanin
