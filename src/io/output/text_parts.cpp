#include <optional>

#include "io/output/compressor.hpp"
#include "io/output/parts.hpp"
#include "io/output/row_text.hpp"
#include "io/output/whole_file.hpp"
#include "io/output/writer.hpp"

namespace fanin::io::output {
namespace {

/// Writes text to a folder of parts as it comes. Each part has the header.
class TextPartsWriter : public Writer {
 public:
  TextPartsWriter(const Destination& destination, const std::vector<OutputColumn>& columns)
      : destination_(destination),
        text_(destination.spec().format),
        compressor_(Compressor::open(compression_of(destination.spec().path))) {
    text_.header(columns, [&](std::string_view text) { header_ += text; });
  }

  void write(int part, std::size_t rows, std::span<const Column> columns) override {
    if (!file_ || part != part_) start_part(part);
    text_.rows(rows, columns, [&](std::string_view text) { put_text(text); });
  }

  void commit() override { throw Error("a folder of parts must be written while its rows are produced"); }

  bool commit_while_producing(const detail::Placement& parts,
                              detail::FunctionRef<void(int)> produce) override {
    detail::Communicator& comm = destination_.runtime().comm;
    destination_.folder().write([&](SharedFolder::MakePart make_part) {
      make_part_ = &make_part;
      for (const int part : parts.owned_by(comm.rank())) produce(part);
      const bool has_rows = file_.has_value();
      end_part();
      if (!comm.any(has_rows) && comm.rank() == 0) start_part(0);
      end_part();
    });
    return true;
  }

 private:
  void start_part(int part) {
    end_part();
    part_ = part;
    size_ = 0;
    file_ = (*make_part_)(part, {});
    if (!header_.empty()) put_text(header_);
  }

  void end_part() {
    if (!file_) return;
    const detail::PhaseTimer timer(destination_.runtime().recorder, Phase::writing);
    if (compressor_) {
      compressor_->flush([&](std::string_view bytes) { put_bytes(bytes); });
      put_bytes(compressor_->trailer());
    }
    write_piece_out();
    file_->sync();
    file_.reset();
  }

  void put_text(std::string_view text) {
    if (!compressor_) return put_bytes(text);
    compressor_->write(text, [&](std::string_view bytes) { put_bytes(bytes); });
  }

  void put_bytes(std::string_view bytes) {
    piece_.append(bytes);
    if (piece_.size() >= piece_bytes) write_piece_out();
  }

  void write_piece_out() {
    check_size_limit(*file_, size_ + piece_.size());
    write_piece(*file_, size_, piece_.view());
    size_ += piece_.size();
    piece_.clear();
  }

  const Destination& destination_;
  RowText text_;
  std::string header_;
  std::unique_ptr<Compressor> compressor_;       ///< Null for plain text.
  SharedFolder::MakePart* make_part_ = nullptr;  ///< While it commits.
  // Of the part that is being written.
  std::optional<detail::File> file_;
  int part_ = 0;
  std::uint64_t size_ = 0;
  detail::ByteBuffer piece_;
};

}  // namespace

std::unique_ptr<Writer> text_parts_writer(const Destination& destination,
                                          const std::vector<OutputColumn>& columns) {
  return std::make_unique<TextPartsWriter>(destination, columns);
}

}  // namespace fanin::io::output
