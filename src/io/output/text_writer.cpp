#include "io/output/compressor.hpp"
#include "io/output/growing_text.hpp"
#include "io/output/pending_text.hpp"
#include "io/output/row_text.hpp"
#include "io/output/whole_file.hpp"
#include "io/output/writer.hpp"

namespace fanin::io::output {
namespace {

class TextWriter : public Writer {
 public:
  TextWriter(const Destination& destination, const std::vector<OutputColumn>& columns)
      : destination_(destination),
        text_(destination.spec().format),
        pending_(destination.runtime().memory),
        compressor_(Compressor::open(compression_of(destination.spec().path))) {
    text_.header(columns, [&](std::string_view text) { header_ += text; });
    if (compressor_) header_ = compressor_->whole(header_);
    if (destination.runtime().comm.rank() == 0 && !header_.empty())
      pending_.write(PendingText::header_part, header_);
  }

  void write(int part, std::size_t rows, std::span<const Column> columns) override {
    if (part != part_) end_part();
    part_ = part;
    const auto sink = [&](std::string_view bytes) { put(bytes); };
    text_.rows(rows, columns,
               [&](std::string_view text) { compressor_ ? compressor_->write(text, sink) : put(text); });
  }

  void commit() override {
    end_pending();
    pending_.commit(destination_);
  }

  bool commit_while_producing(const detail::Placement& parts,
                              detail::FunctionRef<void(int)> produce) override {
    detail::Runtime& runtime = destination_.runtime();
    destination_.file().write({}, [&](const SharedFile::Access& access) {
      if (!access.all_ranks) {
        for (const int part : parts.owned_by(runtime.comm.rank())) produce(part);
        end_pending();
        return pending_.write_to(access, runtime.comm);
      }
      if (runtime.comm.rank() == 0) {
        if (parts.partitions() == 0) header_ += trailer();
        check_size_limit(*access.file, header_.size());
        access.file->write_at(0, header_);
      }
      GrowingText text(runtime, *access.file, parts, header_.size());
      growing_ = &text;
      text.write_parts([&](int part) {
        produce(part);
        end_part();
        if (part + 1 == parts.partitions() && !trailer().empty()) put(trailer());
      });
    });
    return true;
  }

 private:
  void put(std::string_view bytes) {
    growing_ != nullptr ? growing_->write(bytes) : pending_.write(part_, bytes);
  }
  std::string_view trailer() const { return compressor_ ? compressor_->trailer() : ""; }

  /// Another rank's part may follow, so no member spans two.
  void end_part() {
    if (compressor_) compressor_->flush([&](std::string_view bytes) { put(bytes); });
  }

  void end_pending() {
    end_part();
    if (destination_.runtime().comm.rank() == 0) pending_.write(PendingText::trailer_part, trailer());
  }

  const Destination& destination_;
  RowText text_;
  std::string header_;
  PendingText pending_;
  std::unique_ptr<Compressor> compressor_;  ///< Null for plain text.
  int part_ = 0;
  GrowingText* growing_ = nullptr;  ///< While it commits, if the rows go there in place of `pending_`.
};

}  // namespace

std::unique_ptr<Writer> text_writer(const Destination& destination,
                                    const std::vector<OutputColumn>& columns) {
  return std::make_unique<TextWriter>(destination, columns);
}

}  // namespace fanin::io::output
