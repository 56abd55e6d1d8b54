#include "messages.hpp"

#include <fmt/core.h>

#include <cstdio>

namespace fanin::jobs {

void report(detail::Runtime& runtime, const CommonArguments& common, const std::string& text) {
  if (common.quiet || runtime.comm.rank() != 0) return;
  std::string line = fmt::format("{} in {:.3f} s", text, runtime.recorder.elapsed_seconds());
  for (const auto& [path, file] : runtime.bad_rows)
    line += fmt::format("; {} set aside in {}", counted(file->rows, "bad row"), detail::printable(path));
  std::fprintf(stderr, "fanin: %s\n", line.c_str());
}

void warn(detail::Runtime& runtime, const std::string& text) {
  if (runtime.comm.rank() != 0) return;
  std::fprintf(stderr, "fanin: warning: %s\n", text.c_str());
}

std::string counted(std::uint64_t count, const std::string& noun) {
  std::string digits = std::to_string(count);
  for (std::size_t at = digits.size(); at > 3;) digits.insert(at -= 3, 1, ',');
  return fmt::format("{} {}{}", digits, noun, count == 1 ? "" : "s");
}

}  // namespace fanin::jobs
