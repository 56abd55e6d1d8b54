#include "dataset/reading_totals.hpp"

#include <algorithm>

#include "fanin/detail/codec/codec.hpp"

namespace fanin::detail {
namespace {

constexpr int report_tag = 10'001;

ReadingTotal own_total(Recorder& recorder) {
  const StageMetrics& stage = recorder.stage();
  return {recorder.finished().input_bytes + stage.input_bytes, recorder.expected_input_bytes,
          stage.input_bytes > 0 ? stage.id : -1};
}

}  // namespace

ReadingTotals::ReadingTotals(Runtime& runtime)
    : runtime_(runtime),
      epoch_(runtime.recorder.finished().stages.empty() ? -1 : runtime.recorder.finished().stages.back().id),
      before_(own_total(runtime.recorder)) {}

ReadingTotal ReadingTotals::update(bool tells) {
  using Report = std::pair<std::int64_t, ReadingTotal>;
  Communicator& comm = runtime_.comm;
  ReadingTotal total = own_total(runtime_.recorder);
  total.read_bytes -= before_.read_bytes;
  total.expected_bytes -= before_.expected_bytes;
  for (int i = 0, child = comm.rank() * fan_in + 1; i < fan_in && child < comm.size(); ++i, ++child) {
    while (comm.has_message(child, report_tag)) {
      const auto [epoch, heard] = from_bytes<Report>(comm.receive(child, report_tag).view());
      if (epoch == epoch_) children_[i] = heard;
    }
    total.read_bytes += children_[i].read_bytes;
    total.expected_bytes += children_[i].expected_bytes;
    total.stage = std::max(total.stage, children_[i].stage);
  }
  if (tells && comm.rank() != 0 && std::exchange(told_, total) != total)
    comm.send((comm.rank() - 1) / fan_in, report_tag, to_bytes(Report(epoch_, total)));
  return total;
}

// An empty message follows each rank's last report.
void ReadingTotals::discard_reports(Communicator& comm) {
  comm.barrier();
  if (comm.rank() != 0) comm.send((comm.rank() - 1) / fan_in, report_tag, ByteBuffer());
  const int first_child = comm.rank() * fan_in + 1;
  for (int child = first_child; child < std::min(first_child + fan_in, comm.size()); ++child) {
    while (!comm.receive(child, report_tag).empty()) continue;
  }
}

}  // namespace fanin::detail
