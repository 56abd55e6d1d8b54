#include "io/output/pending_text.hpp"
#include "io/output/row_text.hpp"
#include "io/output/writer.hpp"

namespace fanin::io::output {
namespace {

class TextWriter : public Writer {
 public:
  TextWriter(const Destination& destination, const std::vector<OutputColumn>& columns)
      : destination_(destination), text_(destination.spec().format), pending_(destination.runtime().memory) {
    if (destination.runtime().comm.rank() != 0) return;
    text_.header(columns, [&](std::string_view text) { pending_.write(PendingText::header_part, text); });
  }

  void write(int part, std::size_t rows, std::span<const Column> columns) override {
    text_.rows(rows, columns, [&](std::string_view text) { pending_.write(part, text); });
  }

  void commit() override { pending_.commit(destination_); }

 private:
  const Destination& destination_;
  RowText text_;
  PendingText pending_;
};

}  // namespace

std::unique_ptr<Writer> text_writer(const Destination& destination,
                                    const std::vector<OutputColumn>& columns) {
  return std::make_unique<TextWriter>(destination, columns);
}

}  // namespace fanin::io::output
