#include "io/output/growing_text.hpp"

#include "fanin/detail/codec/codec.hpp"
#include "io/output/parts.hpp"
#include "io/output/whole_file.hpp"

namespace fanin::io::output {
namespace {

constexpr int offset_tag = 1;

}  // namespace

GrowingText::GrowingText(detail::Runtime& runtime, const detail::File& file, detail::Placement parts,
                         std::uint64_t first_offset)
    : runtime_(runtime), file_(file), parts_(std::move(parts)), first_offset_(first_offset) {}

void GrowingText::write_parts(detail::FunctionRef<void(int)> produce) {
  const int rank = runtime_.comm.rank();
  for (const int part : parts_.owned_by(rank)) {
    if (runs_.empty() || runs_.back().end_part) runs_.push_back({part});
    produce(part);
    if (part + 1 < parts_.partitions() && parts_.owner(part + 1) == rank) continue;
    runs_.back().end_part = part + 1;
    advance(false);
  }
  advance(true);
  runtime_.comm.finish_sends();
}

void GrowingText::write(std::string_view text) {
  Run& run = runs_.back();
  if (!run.waiting) run.waiting = std::make_unique<Spool>(runtime_.memory);
  run.waiting->write(text.data(), text.size());
  run.size += text.size();
  bytes_since_advance_ += text.size();
  if (bytes_since_advance_ >= piece_bytes) advance(false);
}

bool GrowingText::learn_offset(Run& run, bool waits) {
  if (run.offset) return true;
  if (run.first_part == 0) return run.offset = first_offset_, true;
  const int sender = parts_.owner(run.first_part - 1);
  if (!waits && !runtime_.comm.has_message(sender, offset_tag)) return false;
  run.offset = detail::from_bytes<std::uint64_t>(runtime_.comm.receive(sender, offset_tag).view());
  return true;
}

void GrowingText::advance(bool waits) {
  const detail::PhaseTimer timer(runtime_.recorder, Phase::writing);
  bytes_since_advance_ = 0;
  for (; !runs_.empty() && learn_offset(runs_.front(), waits); runs_.pop_front()) {
    Run& run = runs_.front();
    if (run.end_part && *run.end_part < parts_.partitions())
      runtime_.comm.send(parts_.owner(*run.end_part), offset_tag, detail::to_bytes(*run.offset + run.size));
    write_waiting(run);
    if (!run.end_part) break;
  }
}

void GrowingText::write_waiting(Run& run) {
  if (!run.waiting) return;
  check_size_limit(file_, *run.offset + run.size);
  for (Spool::Reader reader(*run.waiting); run.written < run.size; run.written += piece_.size()) {
    runtime_.comm.check();
    const std::uint64_t left = run.size - run.written;
    piece_.resize(left < 2 * piece_bytes ? left : piece_bytes);
    reader.read(piece_.data(), piece_.size());
    write_piece(file_, *run.offset + run.written, piece_.view());
  }
  run.waiting.reset();
}

}  // namespace fanin::io::output
