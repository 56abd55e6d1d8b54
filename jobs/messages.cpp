#include "messages.hpp"

#include <fmt/core.h>

#include <cstdio>

namespace fanin::jobs {

void report(detail::Runtime& runtime, const CommonArguments& common, const std::string& text) {
  if (common.quiet || runtime.comm.rank() != 0) return;
  std::fprintf(stderr, "fanin: %s in %.3f s\n", text.c_str(), runtime.recorder.elapsed_seconds());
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
