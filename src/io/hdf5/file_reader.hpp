#pragma once

#include <array>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "fanin/detail/base/file.hpp"
#include "fanin/detail/base/memory.hpp"
#include "io/encoding/flatten.hpp"
#include "io/hdf5/attribute.hpp"
#include "io/hdf5/box_reader.hpp"
#include "io/hdf5/decoder.hpp"
#include "io/hdf5/grid_window.hpp"
#include "io/hdf5/kept_cells.hpp"
#include "io/hdf5/selection.hpp"
#include "io/row_filter.hpp"

namespace fanin::io::hdf5 {

/// Reads the requested columns of one file, in encoded batches.
class FileReader : public Origin {
 public:
  /// Strings that are longer than `budget` allows stop the job. `selection` is of `catalog`.
  FileReader(std::shared_ptr<Catalog> catalog, std::unique_ptr<Selection> selection, std::size_t requests,
             const detail::Budget& budget);
  static std::unique_ptr<FileReader> open(const std::string& path, const std::string& table,
                                          std::span<const ColumnRequest> requests,
                                          const detail::Budget& budget, const KnownSources& known = {});

  /// Evaluates the filter on the file's coordinates. Later reads skip the excluded cells where possible.
  const KeptCells& skip_by(RowFilter& filter);
  const Selection& selection() const { return *selection_; }
  /// Reads a range of a `Selection::tiling`.
  void read(const Tiling& tiling, std::uint64_t begin, std::uint64_t end,
            detail::FunctionRef<void(const Batch&)> visit);

  const std::string& path() const override { return catalog_->path(); }
  std::string locate(std::size_t row) const override;
  std::vector<Value> attribute(const std::string& path) const override;
  bool is_float32_attribute(const std::string& path) const override;
  Value column_attribute(std::size_t column, const std::string& name) const override;

 private:
  /// A feed's bytes for the current window.
  struct Slab {
    std::unique_ptr<BoxReader> reader;
    std::size_t cell_bytes;
    Box box;                       ///< Of the dataset.
    const char* stored = nullptr;  ///< Its elements there. Null if reading has failed.
    Shape entry_shape;             ///< What those were last laid out for.
    const char* entries = nullptr;
    Encoding encoding = Encoding::flat;
    std::uint64_t stamp = 0;  ///< It changes with the entries.
    detail::ByteBuffer read;
    detail::ByteBuffer spread;
    StringBlocks strings;
  };
  /// A column's part of a slab.
  struct Tap {
    std::size_t slab;
    std::size_t offset;
    std::unique_ptr<Decoder> decoder;
    std::uint64_t decoded_stamp = 0;
    ColumnStore looked_up;  ///< The values of a dictionary's codes, where those are runs or a cycle.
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
  void decode(std::size_t index, std::size_t rows);
  void hand_on(std::size_t rows, detail::FunctionRef<void(const Batch&)> visit);
  std::vector<bool> ask_along(std::optional<std::size_t> axis, RowFilter& filter);
  /// The object that would have it, if that exists, and its name there.
  std::pair<Handle, std::string> find_attribute(const std::string& path) const;
  const std::vector<Value>& remembered(std::size_t owner, const std::string& name,
                                       detail::FunctionRef<std::vector<AttributeValue>()> read) const;

  detail::Budget budget_;
  std::shared_ptr<Catalog> catalog_;
  std::unique_ptr<Selection> selection_;
  detail::File file_;
  std::vector<Slab> slabs_;
  std::vector<Tap> taps_;
  std::vector<Mask> masks_;
  std::vector<Column> columns_;  ///< The requested ones, and then their masks.
  std::size_t text_limit_;       ///< For the variable-length strings of one feed in one window.
  std::uint64_t most_window_rows_ = UINT64_MAX;  ///< Lowered while strings are long.
  GridWindow window_;
  KeptCells kept_;
  BatchFlattener flatten_;
  std::uint64_t first_row_ = 0;  ///< Of the batch, in the window.

  /// Attributes are asked for once a batch. The buffers hold the values' text.
  mutable std::map<std::pair<std::size_t, std::string>,
                   std::pair<std::vector<Value>, std::vector<detail::ByteBuffer>>>
      attributes_;
  mutable std::map<std::string, bool> float32_attributes_;
};

}  // namespace fanin::io::hdf5
