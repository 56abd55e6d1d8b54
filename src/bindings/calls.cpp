#include "bindings/calls.hpp"

#include <fmt/format.h>

#include "fanin/wording.hpp"

namespace fanin::bindings {
namespace {

struct LastError {
  std::string message;
  const char* shown = "";
  int rank = -1;
};

thread_local LastError last_error;

/// Formats a setting as `name=value`, with a language's spellings of true and false.
std::string as_keyword(const Setting& setting, const char* yes, const char* no) {
  if (const auto* on = std::get_if<bool>(&setting.value)) return setting.name + "=" + (*on ? yes : no);
  if (const auto* number = std::get_if<std::int64_t>(&setting.value))
    return fmt::format("{}={}", setting.name, *number);
  if (const auto* text = std::get_if<std::string>(&setting.value)) {
    const char quote = text->find('"') == std::string::npos ? '"' : '\'';
    return fmt::format("{}={}{}{}", setting.name, quote, *text, quote);
  }
  return setting.name;
}

fanin_status status_of(Error::Kind kind) {
  switch (kind) {
    case Error::Kind::input: return FANIN_INPUT_ERROR;
    case Error::Kind::usage: return FANIN_USAGE_ERROR;
    case Error::Kind::cancelled: return FANIN_CANCELLED;
    case Error::Kind::suspended: return FANIN_SUSPENDED;
    default: return FANIN_FAILED;
  }
}

}  // namespace

std::string as_c_option(const Setting& setting) {
  if (std::holds_alternative<std::monostate>(setting.value)) return setting.name;
  const auto* text = std::get_if<std::string>(&setting.value);
  return '"' + (text != nullptr ? setting.name + "=" + *text : as_keyword(setting, "true", "false")) + '"';
}

SettingStyle style_of_language(const std::string& language) {
  if (language == "c") return as_c_option;
  if (language == "python")
    return [](const Setting& setting) { return as_keyword(setting, "True", "False"); };
  throw wrong_call(fmt::format("the language {} is not c or python", in_quotes(language)));
}

fanin_status note_failure(SettingStyle style) noexcept {
  fanin_status status = FANIN_FAILED;
  last_error.rank = -1;
  try {
    try {
      throw;
    } catch (const Error& error) {
      status = status_of(error.kind());
      last_error.rank = error.rank();
      // For bad input or a usage error, leave out the rank that noticed it.
      last_error.message = status == FANIN_FAILED ? error.message(style) : error.cause(style);
    } catch (const std::bad_alloc&) {
      throw;
    } catch (const std::exception& error) {
      last_error.message = error.what();
    }
    last_error.shown = last_error.message.c_str();
  } catch (const std::bad_alloc&) {
    last_error.shown = "out of memory";
  } catch (...) {
    last_error.shown = "an exception that is not a std::exception";
  }
  return status;
}

std::vector<std::string> strings_of(fanin_list list) {
  std::vector<std::string> strings;
  while (list != nullptr && *list != nullptr) strings.emplace_back(*list++);
  return strings;
}

void run_watched(Job& job, const std::function<void()>& work) {
  if (mpi_has_ended()) throw wrong_call("MPI has been finalised");
  if (job.closed) throw wrong_call("the context has been closed");
  Watcher watcher;
  if (job.watcher != nullptr) {
    watcher = [&job](const std::string& text) {
      call_back(Error::Kind::cancelled, job.watcher, job.watcher_user, text.c_str());
    };
  }
  try {
    watch(job.context, job.progress_as_bar, std::move(watcher), work);
  } catch (const Error& error) {
    share_failure(job.context, error);
  }
}

}  // namespace fanin::bindings

const char* fanin_last_error() { return fanin::bindings::last_error.shown; }
int fanin_last_error_rank() { return fanin::bindings::last_error.rank; }
const char* fanin_version() { return FANIN_VERSION; }
