#include "fanin/io/source.hpp"
#include "io/inputs.hpp"
#include "io/text/table.hpp"

namespace fanin::io {

std::unique_ptr<TableFiles> find_table(detail::Runtime& runtime, const std::vector<std::string>& paths,
                                       const ReadOptions& options) {
  std::unique_ptr<TableFiles> table;
  runtime.comm.collectively("finding the table", [&] {
    table = text::find_text_table(runtime, list_inputs(runtime, paths), options);
  });
  return table;
}

}  // namespace fanin::io
