#pragma once

#include <array>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "fanin/detail/base/file.hpp"
#include "fanin/detail/base/memory.hpp"
#include "io/hdf5/attribute.hpp"
#include "io/hdf5/box_reader.hpp"
#include "io/hdf5/decoder.hpp"
#include "io/hdf5/selection.hpp"

namespace fanin::io::hdf5 {

/// Reads the requested columns of one file, in batches.
class FileReader : public Origin {
 public:
  /// Strings that are longer than `budget` allows stop the job.
  FileReader(const std::string& path, const std::string& table, std::span<const ColumnRequest> requests,
             const detail::Budget& budget);

  const Selection& selection() const { return *selection_; }
  /// Reads a range of `Selection::tiling`.
  void read(std::uint64_t begin, std::uint64_t end, detail::FunctionRef<void(const Batch&)> visit);

  const std::string& path() const override { return catalog_.path(); }
  std::string locate(std::size_t row) const override;
  std::vector<Value> attribute(const std::string& path) const override;
  bool is_float32_attribute(const std::string& path) const override;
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

  struct Mask {
    std::size_t masked;  ///< Both index `columns_`.
    std::size_t mask;
    std::array<Kind, batch_rows> kinds;
  };

  std::unique_ptr<Decoder> decoder_for(const StoredColumn& column) const;
  void read_window(const Box& window, detail::FunctionRef<void(const Batch&)> visit);
  bool load_window();
  void load(const Feed& feed, Slab& slab, std::size_t text_limit) const;
  void apply(Mask& mask, std::size_t rows);
  /// The object that would have it, if that exists, and its name there.
  std::pair<Handle, std::string> find_attribute(const std::string& path) const;
  const std::vector<Value>& remembered(std::size_t owner, const std::string& name,
                                       detail::FunctionRef<std::vector<AttributeValue>()> read) const;

  detail::Budget budget_;
  Catalog catalog_;
  std::unique_ptr<Selection> selection_;
  detail::File file_;
  std::vector<Slab> slabs_;
  std::vector<Tap> taps_;
  std::vector<Mask> masks_;
  std::vector<Column> columns_;  ///< The requested ones, and then their masks.
  std::size_t text_limit_;       ///< For the variable-length strings of one feed in one window.
  std::uint64_t most_window_rows_ = UINT64_MAX;  ///< Lowered while strings are long.
  Box window_;
  std::uint64_t first_row_ = 0;  ///< Of the batch, in the window.

  /// Attributes are asked for once a batch. The buffers hold the values' text.
  mutable std::map<std::pair<std::size_t, std::string>,
                   std::pair<std::vector<Value>, std::vector<detail::ByteBuffer>>>
      attributes_;
  mutable std::map<std::string, bool> float32_attributes_;
};

}  // namespace fanin::io::hdf5
