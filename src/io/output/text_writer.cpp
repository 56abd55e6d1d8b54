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
      : destination_(destination), text_(destination.spec().format), pending_(destination.runtime().memory) {
    text_.header(columns, [&](std::string_view text) { header_ += text; });
    if (destination.runtime().comm.rank() == 0 && !header_.empty())
      pending_.write(PendingText::header_part, header_);
  }

  void write(int part, std::size_t rows, std::span<const Column> columns) override {
    text_.rows(rows, columns, [&](std::string_view text) {
      growing_ != nullptr ? growing_->write(text) : pending_.write(part, text);
    });
  }

  void commit() override { pending_.commit(destination_); }

  bool commit_while_producing(const detail::Placement& parts,
                              detail::FunctionRef<void(int)> produce) override {
    detail::Runtime& runtime = destination_.runtime();
    destination_.file().write({}, [&](const SharedFile::Access& access) {
      if (!access.all_ranks) {
        for (const int part : parts.owned_by(runtime.comm.rank())) produce(part);
        return pending_.write_to(access, runtime.comm);
      }
      if (runtime.comm.rank() == 0) {
        check_size_limit(*access.file, header_.size());
        access.file->write_at(0, header_);
      }
      GrowingText text(runtime, *access.file, parts, header_.size());
      growing_ = &text;
      text.write_parts(produce);
    });
    return true;
  }

 private:
  const Destination& destination_;
  RowText text_;
  std::string header_;
  PendingText pending_;
  GrowingText* growing_ = nullptr;  ///< While it commits, if the rows go there in place of `pending_`.
};

}  // namespace

std::unique_ptr<Writer> text_writer(const Destination& destination,
                                    const std::vector<OutputColumn>& columns) {
  return std::make_unique<TextWriter>(destination, columns);
}

}  // namespace fanin::io::output
