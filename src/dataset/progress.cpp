#include "dataset/progress.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "base/limits.hpp"

namespace fanin::detail {
namespace {

constexpr double first_bar_seconds = 1;
constexpr double bar_interval_seconds = 0.2;
constexpr double first_line_seconds = 10;
constexpr double longest_line_interval_seconds = 300;
constexpr int bar_width = 30;

std::string rough_duration(double seconds) {
  if (seconds < 100) return fmt::format("{:.0f} s", seconds);
  return seconds < 6000 ? fmt::format("{:.0f} min", seconds / 60) : fmt::format("{:.1f} h", seconds / 3600);
}

}  // namespace

Progress::Progress(Runtime& runtime)
    : runtime_(runtime),
      on_terminal_(isatty(STDERR_FILENO) != 0),
      next_seconds_(on_terminal_ ? first_bar_seconds : first_line_seconds) {
  if (!runtime.options.progress || runtime.comm.rank() != 0) return;
  runtime.on_tick = [this] { show(); };
  runtime.recorder.on_stage_end = [this] {
    if (std::exchange(bar_shown_, false)) std::fputs("\r\x1b[K", stderr);
  };
}

Progress::~Progress() {
  runtime_.on_tick = nullptr;
  runtime_.recorder.on_stage_end = nullptr;
}

void Progress::show() {
  Recorder& recorder = runtime_.recorder;
  const double now = recorder.elapsed_seconds();
  if (now < next_seconds_) return;
  next_seconds_ = now + (on_terminal_ ? bar_interval_seconds : std::min(now, longest_line_interval_seconds));

  const std::uint64_t read = recorder.finished().input_bytes + recorder.stage().input_bytes;
  const std::uint64_t expected = recorder.expected_input_bytes;
  const bool reading = recorder.stage().input_bytes > 0;
  if (on_terminal_ && !reading && isatty(STDOUT_FILENO) != 0) return;  // This stage may print the result.
  bar_shown_ = on_terminal_;
  std::string text = fmt::format("{}, {} so far", recorder.stage().name, rough_duration(now));
  if (reading && expected == 0) {
    text = fmt::format("{} read in {}", format_size(read), rough_duration(now));
  } else if (reading && read < expected) {
    const double share = static_cast<double>(read) / expected;
    const std::string bar =
        fmt::format("[{:<{}}] ", std::string(static_cast<int>(share * bar_width), '#'), bar_width);
    text = fmt::format("{}{}% read, about {} left", on_terminal_ ? bar : "", static_cast<int>(100 * share),
                       rough_duration(now / share - now));
  }
  std::fprintf(stderr, on_terminal_ ? "\rfanin: %s\x1b[K\r" : "fanin: %s\n", text.c_str());
}

}  // namespace fanin::detail
