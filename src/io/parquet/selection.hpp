#pragma once

#include <memory>
#include <span>
#include <vector>

#include "io/parquet/catalog.hpp"

namespace fanin::io::parquet {

/// A field that is read, once for all the requests that want it in the same way.
struct Feed {
  const Field* field;
  Conversion::Decimals decimals;
  std::vector<std::size_t> components;
};

/// Where a file has a feed.
struct FeedSource {
  const Leaf* leaf = nullptr;  ///< Null if the file lacks it, or has only nulls.
  Conversion conversion;
};

/// The columns that a job reads.
class Selection {
 public:
  struct Choice {
    const TableColumn* column;
    Reading reading;
    std::size_t feed = 0;       ///< Unless it is a folder key.
    std::size_t component = 0;  ///< Its place among the feed's.
  };

  Selection(std::shared_ptr<const Catalog> catalog, std::span<const ColumnRequest> requests,
            const std::string& first_file);

  const Catalog& catalog() const { return *catalog_; }
  /// One for each request.
  std::span<const Choice> choices() const { return choices_; }
  std::span<const Feed> feeds() const { return feeds_; }
  /// One for each feed. Throws if the file does not fit the table.
  std::vector<FeedSource> sources_in(const Footer& footer, const InputFile& file) const;
  /// As `Origin::column_attribute`.
  Value attribute(std::size_t request, const std::string& name) const;

 private:
  std::shared_ptr<const Catalog> catalog_;
  std::vector<Choice> choices_;
  std::vector<Feed> feeds_;
};

/// The origin of a file's rows.
class FileOrigin final : public Origin {
 public:
  FileOrigin(const InputFile& file, const Selection& selection) : file_(file), selection_(selection) {}

  const std::string& path() const override { return file_.path; }
  std::string locate(std::size_t row) const override {
    return display_name(file_) + ", row " + std::to_string(first_row + row);
  }
  Value column_attribute(std::size_t column, const std::string& name) const override {
    return selection_.attribute(column, name);
  }

  std::uint64_t first_row = 0;  ///< Of the current batch, in the file.

 private:
  const InputFile& file_;
  const Selection& selection_;
};

}  // namespace fanin::io::parquet
