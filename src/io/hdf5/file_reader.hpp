#pragma once

#include <map>
#include <memory>
#include <span>
#include <vector>

#include "fanin/base/file.hpp"
#include "fanin/io/source.hpp"
#include "io/hdf5/attribute.hpp"
#include "io/hdf5/box_reader.hpp"
#include "io/hdf5/decoder.hpp"
#include "io/hdf5/selection.hpp"

namespace fanin::io::hdf5 {

/// Reads the requested columns of one file, in batches.
class FileReader : public Origin {
 public:
  /// `rows` is what the file held when the job was planned.
  FileReader(const std::string& path, const std::string& table, std::span<const ColumnRequest> requests,
             std::uint64_t rows);

  /// Reads a range of `Selection::tiles`.
  void read(std::uint64_t begin, std::uint64_t end, detail::FunctionRef<void(const Batch&)> visit);

  const std::string& path() const override { return catalog_.path(); }
  std::string locate(std::size_t row) const override;
  std::vector<Value> attribute(const std::string& path) const override;
  Value column_attribute(std::size_t column, const std::string& name) const override;

 private:
  /// A feed's bytes for the current window.
  struct Slab {
    std::unique_ptr<BoxReader> reader;
    std::size_t cell_bytes;
    bool spread;        ///< The dataset lacks some of the grid's axes, or has them in another order.
    Box box;            ///< Of the dataset.
    Shape window_size;  ///< What `stored` was last spread to.
    detail::ByteBuffer stored;
    detail::ByteBuffer cells;
    StringBlocks strings;
  };
  struct Tap {
    std::size_t slab;
    std::size_t offset;
    std::unique_ptr<Decoder> decoder;
  };

  void load(const Feed& feed, Slab& slab) const;
  const std::vector<Value>& remembered(std::size_t owner, const std::string& name,
                                       detail::FunctionRef<std::vector<AttributeValue>()> read) const;

  Catalog catalog_;
  std::unique_ptr<Selection> selection_;
  detail::File file_;
  std::vector<Slab> slabs_;
  std::vector<Tap> taps_;
  std::vector<Column> columns_;
  Box window_;
  std::uint64_t first_row_ = 0;  ///< Of the batch, in the window.

  /// Attributes are asked for once a batch. The buffers hold the values' text.
  mutable std::map<std::pair<std::size_t, std::string>,
                   std::pair<std::vector<Value>, std::vector<detail::ByteBuffer>>>
      attributes_;
};

}  // namespace fanin::io::hdf5
