#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "fanin/detail/codec/codec.hpp"
#include "fanin/detail/comm/runtime.hpp"
#include "io/checkpoint_file.hpp"

namespace fanin::detail {

/// The folder of a job that can be resumed. Its calls are for use inside `collectively`.
class CheckpointFolder {
 public:
  /// Makes the folder if need be, and lists what earlier runs have left. Parts with the `former_fingerprint`,
  /// by which an earlier release knew the same job, are taken up too. Collective.
  CheckpointFolder(Runtime& runtime, std::filesystem::path folder, std::string kind,
                   std::uint64_t fingerprint, std::optional<std::uint64_t> former_fingerprint = {});

  const std::filesystem::path& path() const { return folder_; }
  const std::vector<std::string>& parts() const { return parts_; }
  /// Nothing if the part is damaged: it is then removed. A part of another job is an error.
  std::optional<io::CheckpointReader> open_intact(const std::string& part) const;

  /// Whether the last save lies long enough back.
  bool due() const { return runtime_.recorder.elapsed_seconds() >= next_save_seconds_; }
  /// Writes this rank's next part, or replaces the one of that name.
  void save(std::string state, const std::vector<io::ListToSave>& lists = {}, const std::string& name = {});

  /// Whether any rank has been asked to suspend. It is local, and may lag by a moment.
  bool suspending();
  Error suspended() const;

  /// Removes a finished job's parts, and the folder if nothing else is in it. Collective.
  static void remove(Runtime& runtime, const std::filesystem::path& folder);

 private:
  Runtime& runtime_;
  std::filesystem::path folder_;
  std::string kind_;
  std::uint64_t fingerprint_;
  std::optional<std::uint64_t> former_fingerprint_;
  std::vector<std::string> parts_;
  std::uint32_t run_ = 0;
  int saves_ = 0;
  double next_save_seconds_;
  double next_look_seconds_ = 0;
};

/// Lets a job of iterations go on from its last saved one. The state is the same on all ranks.
class IterationCheckpoint {
 public:
  /// Without a folder it does nothing. Collective.
  IterationCheckpoint(Runtime& runtime, const std::string& folder, const std::string& kind,
                      std::uint64_t fingerprint);

  /// Replaces `state` with what an earlier run saved last, if anything.
  template <class State>
  void restore(State& state) const {
    if (!saved_.empty()) state = from_bytes<State>(saved_.view());
  }
  /// Call it after each iteration. It saves if that is due, and throws if the job is to suspend. Collective.
  template <class State>
  void offer(const State& state) {
    offer_encoded([&] { return to_bytes(state); });
  }
  /// Call it once the result is safe. Collective.
  void remove() const {
    if (folder_) CheckpointFolder::remove(runtime_, folder_->path());
  }

 private:
  void offer_encoded(FunctionRef<ByteBuffer()> state);

  Runtime& runtime_;
  std::optional<CheckpointFolder> folder_;
  ByteBuffer saved_;
};

}  // namespace fanin::detail
