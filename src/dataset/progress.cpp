#include "dataset/progress.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "base/limits.hpp"

namespace fanin::detail {
namespace {

/// A job that ends sooner sends no reports.
constexpr double first_update_seconds = 0.4;
constexpr double update_interval_seconds = 0.2;
constexpr double first_bar_seconds = 1;
constexpr double first_line_seconds = 10;
constexpr double longest_line_interval_seconds = 300;
constexpr int bar_width = 30;

std::string rough_duration(double seconds) {
  if (seconds < 100) return fmt::format("{:.0f} s", seconds);
  return seconds < 6000 ? fmt::format("{:.0f} min", seconds / 60) : fmt::format("{:.1f} h", seconds / 3600);
}

}  // namespace

Progress::Progress(Runtime& runtime, bool as_bar, std::function<void(const std::string&)> watcher)
    : runtime_(runtime),
      watcher_(std::move(watcher)),
      start_seconds_(runtime.recorder.elapsed_seconds()),
      totals_(runtime),
      next_update_seconds_(first_update_seconds),
      on_terminal_(as_bar || (runtime.options.progress && isatty(STDERR_FILENO) != 0)),
      next_seconds_(on_terminal_ ? first_bar_seconds : first_line_seconds) {
  if (!watcher_) watcher_ = [](const std::string& text) { std::fputs(text.c_str(), stderr); };
  runtime.on_tick = [this] { watcher_(next_text()); };
  runtime.recorder.on_stage_end = [this] {
    try {
      if (std::exchange(bar_shown_, false)) watcher_("\r\x1b[K");
    } catch (const Error&) {  // No vote follows the end of a stage, so no other rank would hear of it.
    }
  };
}

Progress::~Progress() {
  runtime_.on_tick = nullptr;
  runtime_.recorder.on_stage_end = nullptr;
}

void Progress::end(Runtime& runtime) {
  runtime.on_tick = nullptr;
  ReadingTotals::discard_reports(runtime.comm);
}

std::string Progress::next_text() {
  Recorder& recorder = runtime_.recorder;
  const double now = recorder.elapsed_seconds() - start_seconds_;
  if (now < next_update_seconds_) return {};
  next_update_seconds_ = now + update_interval_seconds;
  const ReadingTotal total = totals_.update(runtime_.options.progress);
  if (!runtime_.options.progress || runtime_.comm.rank() != 0) return {};
  if (now < next_seconds_) return {};
  next_seconds_ = now + (on_terminal_ ? 0 : std::min(now, longest_line_interval_seconds));

  const std::uint64_t read = total.read_bytes;
  const std::uint64_t expected = total.expected_bytes;
  const bool reading = total.stage == recorder.stage().id && !recorder.stage().name.empty();
  if (on_terminal_ && !reading && isatty(STDOUT_FILENO) != 0) return {};  // This stage may print the result.
  bar_shown_ = on_terminal_;
  const std::string& stage = recorder.stage().name;
  std::string text = fmt::format("{}, {} so far", stage.empty() ? "preparing" : stage, rough_duration(now));
  if (reading && expected == 0) {
    text = fmt::format("{} read in {}", format_size(read), rough_duration(now));
  } else if (reading && read < expected) {
    const double share = static_cast<double>(read) / expected;
    const std::string bar =
        fmt::format("[{:<{}}] ", std::string(static_cast<int>(share * bar_width), '#'), bar_width);
    text = fmt::format("{}{}% read, about {} left", on_terminal_ ? bar : "", static_cast<int>(100 * share),
                       rough_duration(now / share - now));
  }
  return on_terminal_ ? "\rfanin: " + text + "\x1b[K\r" : "fanin: " + text + "\n";
}

}  // namespace fanin::detail
