#include "io/input_reader.hpp"

#include <fcntl.h>

#include <algorithm>

#include "fanin/detail/base/file.hpp"
#include "io/webhdfs_module.hpp"

namespace fanin::io {
namespace {

class LocalReader final : public InputReader {
 public:
  LocalReader(const InputFile& input, Heartbeat heartbeat)
      : input_(input), heartbeat_(std::move(heartbeat)), file_(input.path, O_RDONLY) {}

  std::size_t read_at(std::uint64_t offset, char* into, std::size_t size) override {
    heartbeat_();
    const std::size_t expected = std::min<std::uint64_t>(size, input_.size - std::min(offset, input_.size));
    const std::size_t count = file_.read_at(offset, into, expected);
    require_unchanged(input_);
    if (count != expected) throw detail::input_error(file_.name() + " is shorter than its stated size");
    return count;
  }

 private:
  const InputFile& input_;
  Heartbeat heartbeat_;
  detail::File file_;
};

}  // namespace

std::string display_name(const InputFile& input) {
  return input.path == "-" ? "standard input" : detail::printable(input.path);
}

std::unique_ptr<InputReader> InputReader::open(const InputFile& input, Heartbeat heartbeat) {
  if (input.remote) return webhdfs_module().open_reader(input, std::move(heartbeat));
  return std::make_unique<LocalReader>(input, std::move(heartbeat));
}

}  // namespace fanin::io
