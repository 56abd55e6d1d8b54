#include <algorithm>

#include "fanin/io/source.hpp"
#include "io/hdf5/table.hpp"
#include "io/inputs.hpp"
#include "io/text/table.hpp"

namespace fanin::io {

std::unique_ptr<TableFiles> find_table(detail::Runtime& runtime, const std::vector<std::string>& paths,
                                       const ReadOptions& options) {
  std::unique_ptr<TableFiles> table;
  runtime.comm.collectively("finding the table", [&] {
    std::vector<InputFile> files = list_inputs(runtime, paths);
    const auto first = std::ranges::find_if(files, [](const InputFile& file) { return file.size != 0; });
    const bool looks = first != files.end() && runtime.comm.rank() == first_reader(runtime.hosts, *first);
    if (runtime.comm.agree(looks && is_hdf5(first->path) ? 1 : 0) != 0) {
      table = find_hdf5_table(runtime, std::move(files), options);
    } else {
      table = text::find_text_table(runtime, std::move(files), options);
    }
  });
  return table;
}

}  // namespace fanin::io
