#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "fanin/fanin.h"
#include "fanin/front_end.hpp"
#include "fanin/table.hpp"

// The objects behind the C handles, and the wrappers that turn exceptions into statuses.

namespace fanin::bindings {

/// The state that a context's handle shares with its tables.
struct Job {
  Context context;
  SettingStyle style;
  bool progress_as_bar = false;
  bool closed = false;
  fanin_watcher watcher = nullptr;
  void* watcher_user = nullptr;
};

/// The strings that a `fanin_column` points to.
struct SchemaTexts {
  explicit SchemaTexts(Schema columns);

  Schema schema;
  std::vector<std::vector<const char*>> dimensions;
};

}  // namespace fanin::bindings

struct fanin_context {
  std::shared_ptr<fanin::bindings::Job> job;
};

struct fanin_table {
  std::shared_ptr<fanin::bindings::Job> job;
  fanin::Table table;
};

struct fanin_rows {
  fanin::bindings::SchemaTexts columns;
  std::optional<fanin::CollectedTable> rows;
};

namespace fanin::bindings {

inline Error wrong_call(const std::string& cause) { return Error(cause, Error::Kind::usage); }

/// Records the exception that is being handled as this thread's last error.
fanin_status note_failure(SettingStyle style) noexcept;

std::string as_c_option(const Setting& setting);
/// By the option `language`.
SettingStyle style_of_language(const std::string& language);

template <class T>
T& given(T* pointer, const char* what) {
  if (pointer == nullptr) throw wrong_call(std::string(what) + " is NULL");
  return *pointer;
}
inline std::string given_text(const char* text, const char* what) { return &given(text, what); }
std::vector<std::string> strings_of(fanin_list list);

template <class Work>
fanin_status guarded(SettingStyle style, Work work) noexcept {
  try {
    work();
    return FANIN_OK;
  } catch (...) {
    return note_failure(style);
  }
}

/// Runs local `work` on a context's or a table's handle.
template <class Handle, class Work>
fanin_status local_call(const Handle* handle, Work work) noexcept {
  return guarded(handle != nullptr ? handle->job->style : as_c_option, [&] {
    given(handle, std::is_same_v<Handle, fanin_table> ? "the table" : "the context");
    work();
  });
}

void run_watched(Job& job, const std::function<void()>& work);

template <class Handle, class Work>
fanin_status collective_call(const Handle* handle, Work work) noexcept {
  return local_call(handle, [&] { run_watched(*handle->job, work); });
}

/// Wraps the table that `make` returns in a new handle.
template <class Handle, class Make>
fanin_status new_table(const Handle* source, fanin_table** result, Make make) {
  if (result != nullptr) *result = nullptr;
  return local_call(source, [&] {
    fanin_table*& handle = given(result, "the place for the result");
    // NOLINTNEXTLINE(bugprone-unhandled-exception-at-new): `local_call` catches it.
    handle = new fanin_table{source->job, make()};
  });
}

/// Calls a user's callback, whose last parameter receives its error message.
template <class Function, class... Arguments>
void call_back(Error::Kind kind, Function function, Arguments... arguments) {
  const char* error = "a function of the caller's was cut short, or did not set its error to NULL";
  function(arguments..., &error);
  if (error != nullptr) throw Error(error, kind);
}

}  // namespace fanin::bindings
