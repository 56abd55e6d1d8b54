#include "messages.hpp"

#include <fmt/format.h>

#include <cstdio>

namespace fanin::jobs {

void report(const Context& ctx, const CommonArguments& common, const std::string& text) {
  if (common.quiet || ctx.rank() != 0) return;
  std::string line = fmt::format("{} in {:.3f} s", text, ctx.elapsed_seconds());
  for (const auto& [path, rows] : ctx.bad_rows())
    line += fmt::format("; {} set aside in {}", counted(rows, "bad row"), printable(path));
  std::fprintf(stderr, "fanin: %s\n", line.c_str());
}

void print_text(const Context& ctx, const std::string& lines) {
  // Saving ends the last line.
  if (!lines.empty()) ctx.parallelize(std::vector{lines.substr(0, lines.size() - 1)}).save_text("");
}

}  // namespace fanin::jobs
