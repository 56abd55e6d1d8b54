#include "dataset/checkpoint_folder.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <random>

#include "base/urls.hpp"
#include "comm/team.hpp"
#include "io/checkpoint_names.hpp"
#include "io/hdf5_module.hpp"
#include "io/output/folders.hpp"
#include "io/output/partial_file.hpp"

namespace fanin::detail {
namespace {

namespace fs = std::filesystem;

/// The time between a rank's looks for the marker. All ranks together look at most 1,000 times a second.
double marker_look_seconds(int ranks) { return std::max(0.2, ranks / 1000.0); }

/// Removes what a killed run may have left, and returns the parts.
std::vector<std::string> tidy(const fs::path& folder) {
  io::remove_abandoned_partial_files(folder);
  std::vector<std::string> parts;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (std::error_code gone; !entry.is_regular_file(gone)) continue;
    if (io::is_checkpoint_part(entry)) parts.push_back(entry.path());
    if (entry.path().filename() != io::suspend_marker_name) continue;
    if (entry.file_size() != 0)
      throw usage_error(printable(entry.path().string()) + " is not fanin's: name another checkpoint folder");
    fs::remove(entry);
  }
  std::ranges::sort(parts);
  return parts;
}

}  // namespace

CheckpointFolder::CheckpointFolder(Runtime& runtime, fs::path folder, std::string kind,
                                   std::uint64_t fingerprint, std::optional<std::uint64_t> former_fingerprint)
    : runtime_(runtime),
      folder_(std::move(folder)),
      kind_(std::move(kind)),
      fingerprint_(fingerprint),
      former_fingerprint_(former_fingerprint) {
  schedule_next_save();
  require_local(folder_, "a checkpoint");
  io::hdf5_module();
  const std::string name = "the checkpoint folder " + printable(folder_.string());
  ByteBuffer listing;
  if (runtime.comm.rank() == 0) {
    // An output of the same name would find the folder in its way after all the work.
    std::ignore = runtime.file_uses->claim({(folder_ / "").parent_path(), FileRole::checkpoint});
    if (std::error_code error; !fs::create_directories(folder_, error) && error)
      throw Error(fmt::format("cannot make {}: {}", name, error.message()));
    listing = to_bytes(std::pair(tidy(folder_), std::uint32_t{std::random_device()()}));
  }
  runtime.comm.broadcast(listing, 0);
  std::tie(parts_, run_) = from_bytes<std::pair<std::vector<std::string>, std::uint32_t>>(listing.view());
  if (access(folder_.c_str(), W_OK | X_OK) != 0)
    throw system_error("every rank must be able to write in " + name);
  if (runtime.comm.any(runtime.file_uses->reading_is_revised && !parts_.empty())) drop_outdated_parts(name);
}

void CheckpointFolder::drop_outdated_parts(const std::string& name) {
  std::vector<std::uint64_t> outdated(parts_.size());
  const auto [begin, end] = Team::of_all(runtime_.comm).share_of(parts_.size());
  for (std::size_t i = begin; i < end; ++i) {
    const io::hdf5::StoredHeader stored = io::hdf5_module().read_header(parts_[i]);
    outdated[i] = !stored.has_revised_reading && stored.header.kind == kind_ &&
                  stored.header.fingerprint != fingerprint_ &&
                  stored.header.fingerprint != former_fingerprint_;
  }
  runtime_.comm.sum(outdated);
  for (std::size_t i = 0; i < parts_.size(); ++i) {
    if (outdated[i] != 0) parts_[i].clear();
  }
  if (std::erase(parts_, "") != 0 && runtime_.comm.rank() == 0) {
    runtime_.note(
        name +
        " holds work of fanin 0.1.0, which ordered, split or decoded these inputs in another way, so "
        "that work is done again");
  }
}

std::vector<std::string> CheckpointFolder::intact_states(const std::string& part) const {
  std::vector<std::string> states;
  std::uint64_t intact_bytes = 0;
  try {
    io::CheckpointReader reader(part);
    const bool former = reader.header().fingerprint == former_fingerprint_;
    reader.expect(kind_, former ? former_fingerprint_ : fingerprint_, "empty its folder, or name another");
    do {
      reader.read_save([&](std::uint64_t /*list*/, std::string_view /*block*/) { runtime_.comm.check(); });
      states.push_back(reader.header().state);
      intact_bytes = reader.end_of_save();
    } while (reader.next_save());
  } catch (const io::DamagedCheckpoint& damage) {
    io::warn_of(damage);
    states.empty() ? void(fs::remove(part)) : fs::resize_file(part, intact_bytes);
  }
  return states;
}

void CheckpointFolder::save(std::string state, const std::vector<io::ListToSave>& lists) {
  const PhaseTimer timer(runtime_.recorder, Phase::writing);
  // Another job with this folder may have removed the part, or cut it short.
  if (std::error_code gone; own_parts_ != 0 && fs::file_size(own_part_, gone) == own_part_bytes_) {
    own_part_bytes_ = io::append_checkpoint(own_part_, own_part_bytes_, state, lists);
  } else {
    own_part_ = folder_ / io::checkpoint_part_name(run_, runtime_.comm.rank(), own_parts_++);
    own_part_bytes_ = io::save_checkpoint(own_part_, {kind_, fingerprint_, std::move(state)}, lists);
  }
  schedule_next_save();
}

void CheckpointFolder::replace(const std::string& name, std::string state) {
  const PhaseTimer timer(runtime_.recorder, Phase::writing);
  io::save_checkpoint(folder_ / name, {kind_, fingerprint_, std::move(state)});
  schedule_next_save();
}

void CheckpointFolder::schedule_next_save() {
  next_save_seconds_ = runtime_.recorder.elapsed_seconds() + runtime_.options.checkpoint_seconds;
}

bool CheckpointFolder::suspending() {
  if (runtime_.suspension.requested) return File(folder_ / io::suspend_marker_name, O_WRONLY | O_CREAT), true;
  if (runtime_.recorder.elapsed_seconds() < next_look_seconds_) return false;
  next_look_seconds_ = runtime_.recorder.elapsed_seconds() + marker_look_seconds(runtime_.comm.size());
  return fs::exists(folder_ / io::suspend_marker_name);
}

Error CheckpointFolder::suspended() const {
  return Error(fmt::format("suspended, with the progress saved in {}: run the same command again to go on",
                           printable(folder_.string())),
               Error::Kind::suspended);
}

void CheckpointFolder::remove(Runtime& runtime, const fs::path& folder) {
  runtime.suspension.saved.reset();
  runtime.comm.collectively("the checkpoint's removal", [&] {
    const bool tidies = runtime.comm.rank() == 0 && fs::is_directory(folder);
    io::remove_together(runtime.comm, tidies ? tidy(folder) : std::vector<std::string>());
    if (!tidies) return;
    for (const std::string& part : tidy(folder)) fs::remove(part);
    rmdir(folder.c_str());
  });
}

IterationCheckpoint::IterationCheckpoint(Runtime& runtime, const std::string& folder, const std::string& kind,
                                         std::uint64_t fingerprint)
    : runtime_(runtime) {
  if (folder.empty()) return;
  runtime.comm.collectively("the checkpoint", [&] {
    folder_.emplace(runtime, folder, kind, fingerprint);
    for (const std::string& part : runtime.comm.rank() == 0 ? folder_->parts() : std::vector<std::string>()) {
      for (const std::string& state : folder_->intact_states(part)) saved_ = ByteBuffer(state);
    }
    runtime.comm.broadcast(saved_, 0);
  });
}

void IterationCheckpoint::offer_encoded(FunctionRef<ByteBuffer()> state) {
  if (!folder_) return;
  Communicator& comm = runtime_.comm;
  comm.collectively("the checkpoint", [&] {
    const bool suspends = comm.any(runtime_.suspension.requested);
    if (comm.rank() != 0 || !(suspends || folder_->due())) return;
    folder_->replace(io::iteration_part_name, std::string(state().view()));
    if (suspends) throw folder_->suspended();
  });
}

}  // namespace fanin::detail
