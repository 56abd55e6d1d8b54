#include "tree/parcel.hpp"

namespace fanin::detail {

Parcel::Parcel(Merger& merger, const Partial& value) {
  if (!value) return;
  if (const std::span<char> raw = merger.raw_bytes(value.get()); !raw.empty()) {
    label.form = Label::Form::raw;
    bytes_ = {raw.data(), raw.size()};
    owner_ = value;
  } else {
    auto buffer = std::make_shared<ByteBuffer>();
    merger.save(*buffer, value.get());
    label.form = Label::Form::encoded;
    bytes_ = buffer->view();
    owner_ = std::move(buffer);
  }
  label.bytes = bytes_.size();
}

Parcel::Parcel(TreeWalk& walk, Pass& pass, const Pass::Head& head)
    : label(load<Label>(head.bytes().data())), bytes_(head.bytes().substr(sizeof label)) {
  walk.count_received(label.bytes);
  if (label.form == Label::Form::raw) {
    owner_ = walk.reduction.merger.with_raw_bytes(label.bytes);
    const std::span<char> raw = walk.reduction.merger.raw_bytes(owner_.get());
    std::ranges::copy(bytes_, raw.begin());
    if (label.in_head == 0) pass.receive_body(head.from, body_tag, raw);
    bytes_ = {raw.data(), raw.size()};
  } else if (label.in_head == 0) {
    auto buffer = std::make_shared<ByteBuffer>();
    pass.receive_body(head.from, body_tag, {buffer->extend(label.bytes), label.bytes});
    bytes_ = buffer->view();
    owner_ = std::move(buffer);
  }
}

void Parcel::send(TreeWalk& walk, Pass& pass, int level, int to, std::size_t room) const {
  Label sent = label;
  sent.in_head = bytes_.size() <= room ? 1 : 0;
  pass.send_head(to, level == TreeWalk::no_level ? descent_tag : ascent_tag,
                 {reinterpret_cast<const char*>(&sent), sizeof sent},
                 sent.in_head != 0 ? bytes_ : std::string_view());
  if (sent.in_head == 0) pass.send_body(to, body_tag, bytes_, owner_);
  walk.count_sent(level, to, bytes_.size());
}

Partial Parcel::unpack(Merger& merger) const {
  return label.form == Label::Form::encoded ? merger.load(bytes_) : owner_;
}

}  // namespace fanin::detail
