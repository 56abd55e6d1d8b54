#include "dataset/checkpoint_folder.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <random>

#include "base/urls.hpp"
#include "io/checkpoint_names.hpp"
#include "io/hdf5_module.hpp"
#include "io/output/partial_file.hpp"

namespace fanin::detail {
namespace {

namespace fs = std::filesystem;

constexpr double marker_look_seconds = 0.2;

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
      former_fingerprint_(former_fingerprint),
      next_save_seconds_(runtime.recorder.elapsed_seconds() + runtime.options.checkpoint_seconds) {
  require_local(folder_, "a checkpoint");
  io::hdf5_module();
  const std::string name = "the checkpoint folder " + printable(folder_.string());
  ByteBuffer listing;
  if (runtime.comm.rank() == 0) {
    // An output of the same name would find the folder in its way after all the work.
    std::ignore = runtime.file_uses->claim({(folder_ / "").parent_path(), FileRole::checkpoint});
    if (std::error_code error; !fs::create_directories(folder_, error) && error)
      throw Error(fmt::format("cannot make {}: {}", name, error.message()));
    std::vector<std::string> parts = tidy(folder_);
    const auto is_outdated = [&](const std::string& part) {
      const io::hdf5::StoredHeader stored = io::hdf5_module().read_header(part);
      return !stored.has_revised_reading && stored.header.kind == kind_ &&
             stored.header.fingerprint != fingerprint_ && stored.header.fingerprint != former_fingerprint_;
    };
    if (runtime.file_uses->reading_is_revised && std::erase_if(parts, is_outdated) != 0) {
      runtime.note(
          name +
          " holds work of fanin 0.1.0, which ordered, split or decoded these inputs in another way, so "
          "that work is done again");
    }
    listing = to_bytes(std::pair(parts, std::uint32_t{std::random_device()()}));
  }
  runtime.comm.broadcast(listing, 0);
  std::tie(parts_, run_) = from_bytes<std::pair<std::vector<std::string>, std::uint32_t>>(listing.view());
  if (access(folder_.c_str(), W_OK | X_OK) != 0)
    throw system_error("every rank must be able to write in " + name);
}

std::optional<io::CheckpointReader> CheckpointFolder::open_intact(const std::string& part) const {
  try {
    io::CheckpointReader reader(part);
    const bool former = reader.header().fingerprint == former_fingerprint_;
    reader.expect(kind_, former ? former_fingerprint_ : fingerprint_, "empty its folder, or name another");
    for (std::size_t block = 0; block < reader.header().blocks.size(); ++block)
      runtime_.comm.check(), reader.block(block);
    return reader;
  } catch (const io::DamagedCheckpoint& damage) {
    io::warn_of(damage);
    fs::remove(part);
    return std::nullopt;
  }
}

void CheckpointFolder::save(std::string state, const std::vector<io::ListToSave>& lists,
                            const std::string& name) {
  const PhaseTimer timer(runtime_.recorder, Phase::writing);
  const std::string own_name = io::checkpoint_part_name(run_, runtime_.comm.rank(), saves_++);
  io::save_checkpoint(folder_ / (name.empty() ? own_name : name), {kind_, fingerprint_, std::move(state)},
                      lists);
  next_save_seconds_ = runtime_.recorder.elapsed_seconds() + runtime_.options.checkpoint_seconds;
}

bool CheckpointFolder::suspending() {
  if (runtime_.suspension.requested) return File(folder_ / io::suspend_marker_name, O_WRONLY | O_CREAT), true;
  if (runtime_.recorder.elapsed_seconds() < next_look_seconds_) return false;
  next_look_seconds_ = runtime_.recorder.elapsed_seconds() + marker_look_seconds;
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
    if (runtime.comm.rank() != 0 || !fs::is_directory(folder)) return;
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
      if (const auto reader = folder_->open_intact(part)) saved_ = ByteBuffer(reader->header().state);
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
    folder_->save(std::string(state().view()), {}, io::iteration_part_name);
    if (suspends) throw folder_->suspended();
  });
}

}  // namespace fanin::detail
