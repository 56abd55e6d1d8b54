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

}  // namespace fanin::jobs
