#include "fanin/detail/dataset/save.hpp"

#include <fmt/format.h>

#include <charconv>

namespace fanin::detail {

double as_printed(float number) {
  std::array<char, 32> text{};
  double wide = number;
  std::from_chars(text.data(), std::to_chars(text.begin(), text.end(), number).ptr, wide);
  return wide;
}

std::uint64_t save_columns(Node& node, const char* action, const io::OutputSpec& spec,
                           std::vector<std::string> names, const std::vector<io::Kind>& kinds,
                           FunctionRef<void(RecordSpan, io::ColumnBuffer*)> fill) {
  if (!names.empty() && names.size() != kinds.size()) {
    throw usage_error(fmt::format("{} got {} column names for elements with {} columns", action, names.size(),
                                  kinds.size()));
  }
  std::vector<io::OutputColumn> header;
  for (std::size_t i = 0; i < kinds.size(); ++i)
    header.push_back({names.empty() ? fmt::format("c{}", i + 1) : names[i], kinds[i]});

  std::unique_ptr<io::Output> output;
  node.session()->collectively(action, [&] { output = io::open_output(node.runtime(), spec); });
  std::uint64_t rows = 0;
  node.run_action(action, [&] {
    output->start(header);
    std::vector<io::ColumnBuffer> buffers(kinds.size());
    std::vector<io::Column> columns(kinds.size());
    rows = output->commit(node.placement(), [&](int partition) {
      node.compute(partition, [&](RecordSpan batch) {
        const PhaseTimer timer(node.runtime().recorder, Phase::writing);
        for (io::ColumnBuffer& buffer : buffers) buffer.clear();
        fill(batch, buffers.data());
        std::ranges::transform(buffers, columns.begin(), &io::ColumnBuffer::view);
        output->write(partition, batch.size, columns);
      });
    });
  });
  return rows;
}

}  // namespace fanin::detail
