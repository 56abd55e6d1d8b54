#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "fanin/base/file.hpp"
#include "fanin/base/function_ref.hpp"
#include "fanin/io/output.hpp"

namespace fanin::io::output {

/// Where a result goes, and which ranks can write there. For use inside `collectively`.
class Destination {
 public:
  enum class Reach : std::uint8_t {
    stream,      ///< Standard output, a device or a pipe, which rank 0 writes in order.
    first_rank,  ///< A file that rank 0 writes alone.
    all_ranks,   ///< A file that each of several ranks can open.
  };

  /// Collective. Tries the folder out, and leaves nothing in it.
  Destination(detail::Runtime& runtime, const OutputSpec& spec);

  detail::Runtime& runtime() const { return *runtime_; }
  const OutputSpec& spec() const { return spec_; }
  Reach reach() const { return reach_; }

  /// Writes to a stream, on rank 0. A closed pipe is an error, not a signal.
  void stream(std::string_view bytes) const;

  /// Collective. Calls `write` on every rank with the path of the partial file and, on ranks within reach,
  /// the open file. Then gives it its name. `bytes` is about its size.
  void write_file(
      std::uint64_t bytes,
      detail::FunctionRef<void(const std::string& partial, const detail::File* file)> write) const;

 private:
  Reach try_folder() const;

  detail::Runtime* runtime_;
  OutputSpec spec_;
  Reach reach_ = Reach::stream;
  std::optional<detail::File> stream_;
};

}  // namespace fanin::io::output
