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

void print_text(Context& ctx, const std::string& lines) {
  const auto output = io::open_output(ctx.runtime(), {.format = io::Format::lines});
  output->start({{"line", io::Kind::text}});
  if (ctx.rank() == 0 && !lines.empty()) {
    const detail::ByteBuffer padded(lines);
    const std::string_view text = padded.view().substr(0, padded.size() - 1);  // The output ends the last.
    const io::Column column{.present = bit(io::Kind::text), .texts = &text};
    output->write(0, 1, {&column, 1});
  }
  output->commit();
}

}  // namespace fanin::jobs
