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
  /// The states of a part's saves, up to the first damaged one. That one and those after it are removed. A
  /// part of another job is an error.
  std::vector<std::string> intact_states(const std::string& part) const;

  /// Whether it is time for the next save.
  bool due() const { return runtime_.recorder.elapsed_seconds() >= next_save_seconds_; }
  /// Adds a save to this rank's part. So a run leaves one file a rank, however long it takes.
  void save(std::string state, const std::vector<io::ListToSave>& lists);
  /// Writes a part with a single save, in place of the one of that name.
  void replace(const std::string& name, std::string state);

  /// Whether any rank has been asked to suspend. It is local, and may lag by a moment.
  bool suspending();
  Error suspended() const;

  /// Removes a finished job's parts, and the folder if nothing else is in it. Collective.
  static void remove(Runtime& runtime, const std::filesystem::path& folder);

 private:
  void drop_outdated_parts(const std::string& name);
  void schedule_next_save();

  Runtime& runtime_;
  std::filesystem::path folder_;
  std::string kind_;
  std::uint64_t fingerprint_;
  std::optional<std::uint64_t> former_fingerprint_;
  std::vector<std::string> parts_;
  std::uint32_t run_ = 0;
  int own_parts_ = 0;
  std::filesystem::path own_part_;  ///< The latest of those.
  std::uint64_t own_part_bytes_ = 0;
  double next_save_seconds_ = 0;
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
