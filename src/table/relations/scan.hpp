#pragma once

#include <memory>

#include "table/expression/program.hpp"
#include "table/relations/relation.hpp"

namespace fanin::table {

/// The rows of a table's files.
class Scan final : public Relation {
 public:
  /// What all scans of one table share.
  struct Files {
    std::shared_ptr<io::TableFiles> files;
    std::string description;
    std::optional<Names> last_hints;  ///< A text table is read with the header that these hints found.
    bool stream_was_read = false;
  };
  /// Expressions that run within the scan, so that both are one source.
  struct Computation {
    expression::Program program;
    std::string definition;
    /// Times that leave it in common units, which holds only if all files have one calendar.
    Names converted_times;
  };

  Scan(std::shared_ptr<Files> files, Names hints);

  Stream open(const Demand& demand) override { return open(demand, std::nullopt); }
  /// With a computation, the demand's requests are its program's.
  Stream open(const Demand& demand, std::optional<Computation> computation);
  [[noreturn]] void refuse_column(const std::string& name) override;

 private:
  std::unique_ptr<io::TableSource> open_files(const Requests& requests, const io::ScanHints& allowed = {});
  detail::NodePtr read_stream(const Demand& demand, const detail::NodePtr& stream, std::size_t width) const;

  std::shared_ptr<Files> files_;
  Names hints_;
};

}  // namespace fanin::table
