#pragma once

#include "io/output/destination.hpp"
#include "io/output/parts.hpp"
#include "io/output/spool.hpp"

namespace fanin::io::output {

/// This rank's share of a text file.
class PendingText {
 public:
  /// The parts that come before and after all others.
  static constexpr std::int64_t header_part = INT64_MIN;
  static constexpr std::int64_t trailer_part = INT64_MAX;

  explicit PendingText(detail::Memory& memory) : spool_(memory) {}

  void write(std::int64_t part, std::string_view text) {
    parts_.add(part, text.size());
    spool_.write(text.data(), text.size());
  }
  /// Collective.
  void commit(const Destination& destination);
  /// The same into a file that is being written.
  void write_to(const SharedFile::Access& access, detail::Communicator& comm);

 private:
  Spool spool_;
  Parts parts_;
};

}  // namespace fanin::io::output
