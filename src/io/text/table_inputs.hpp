#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <utility>

#include "io/text/sample.hpp"
#include "io/text/splits.hpp"

namespace fanin::io::text {

/// A place where a file is cut: its index and an offset.
using FileCut = std::pair<std::size_t, std::uint64_t>;

/// A table's files, and what all readings of them share.
class TableInputs : public TextFiles {
 public:
  /// Collective.
  TableInputs(detail::Runtime& runtime, std::vector<InputFile> files, ReadOptions options);

  /// A window after the lines that the options skip.
  std::unique_ptr<Window> open_table(std::size_t file);
  /// Of the first file that is not blank. Every rank has it, and comes to the same layout by itself.
  const Sample& first_sample() const { return first_sample_; }
  /// For fingerprints: the options and the requests.
  std::string describe_reading(const std::vector<ColumnRequest>& requests) const;
  /// Prints a note once, however often its `subject` is met, and only the first few of a rank's.
  void note(std::string_view subject, const std::string& text);

  const ReadOptions options;
  /// The first record at or after each cut, with its position as in `SliceReader::Extent`. It is found only
  /// where malformed rows are set aside.
  std::map<FileCut, Window::Mark> record_starts;

 private:
  Sample find_first_sample();

  std::map<std::size_t, std::unique_ptr<Window>> sampled_streams_;
  std::set<std::string> noted_;
  Sample first_sample_;
};

}  // namespace fanin::io::text
