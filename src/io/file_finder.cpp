#include "io/file_finder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "base/paths.hpp"
#include "base/urls.hpp"
#include "comm/team.hpp"
#include "io/allowances.hpp"
#include "io/directory.hpp"
#include "io/webhdfs_module.hpp"

namespace fanin::io {

/// Something to look at, or what was found there.
struct FileFinder::Entry {
  enum class Kind : std::uint8_t {
    // Yet to be looked at.
    name,
    match,  ///< Of a glob.
    in_folder,
    // Found.
    file,
    stream,
    remote,
    // They are checked, and then dropped.
    folder,
    parent,  ///< The folder that holds an unproven name.
  };

  Kind kind = Kind::name;
  std::size_t argument = 0;
  std::string path;
  /// If it is not 0, entries with an equal place are one file. For a local file it is a hash of the canonical
  /// path, because some file systems give a file another inode on each host.
  std::uint64_t place = 0;
  std::size_t order = 0;  ///< The position, in the last level, of the entry that led to this one.
  bool is_link = false;
  FileIdentity identity;
  std::uint64_t size = 0;  ///< Of a remote file: its number of blocks.
  std::int64_t modified_ns = 0;
  std::vector<InputFile> remote;  ///< At most one. It takes less room than an empty optional.

  bool is_pending() const { return kind < Kind::file; }
  bool is_transient() const { return kind >= Kind::folder; }
  Entry next(Kind next_kind, std::string next_path) const {
    return {next_kind, argument, std::move(next_path)};
  }

  InputFile take_file() {
    if (kind == Kind::remote) return std::move(remote.front());
    if (kind == Kind::stream) return {.path = std::move(path), .stream = true};
    InputFile file =
        FileStatus{.size = size, .modified_ns = modified_ns, .changed_ns = identity.changed_ns}.as_input(
            path);
    file.inode = is_link ? 0 : identity.inode;
    return file;
  }

  template <class Archive>
  void serialize(Archive& archive, unsigned /*version*/) {
    archive& kind& argument& path& place& order;
    if (!is_pending()) archive& is_link& identity& size& modified_ns& remote;
  }
};

namespace {

std::uint64_t place_within(std::uint64_t folder, const std::filesystem::path& name) {
  return detail::hash_words(folder, detail::hash_bytes(name.native()));
}

std::uint64_t place_of_path(const std::string& path) {
  std::uint64_t place = 0;
  std::error_code unreachable;
  for (const std::filesystem::path& name : std::filesystem::canonical(path, unreachable))
    place = place_within(place, name);
  return place;
}

/// A server may go by several names, so the place leaves it out.
std::uint64_t place_of_remote(const InputFile& file) {
  const std::size_t start = file.path.find('/', file.path.find("//") + 2);
  return place_within(*file.stamp, file.path.substr(start));
}

Error named_twice(const std::string& path, const std::string& first_path) {
  const std::string alias = first_path == path ? "" : ", the first time as " + detail::printable(first_path);
  return detail::input_error(
      fmt::format("{} is named twice{}; its data would count twice", detail::printable(path), alias));
}

}  // namespace

void FileFinder::Cost::add(const Entry& entry) {
  constexpr std::uint64_t bytes_per_file = 800;
  constexpr std::uint64_t bytes_per_block = 160;
  constexpr std::uint64_t copies_in_memory = 3;
  if (entry.is_transient()) return;
  ++files;
  bytes += bytes_per_file + copies_in_memory * entry.path.size();
  for (const InputFile& file : entry.remote)
    bytes += copies_in_memory * (file.remote->credentials.token.size() + entry.size * bytes_per_block);
}

std::vector<Sighting> FileFinder::find_together() {
  for (;;) {
    if (auto found = search(true)) return std::move(*found);
    by_place_.clear();
    by_inode_.clear();
    by_own_identity_.clear();
  }
}

std::vector<Sighting> FileFinder::find_alone() { return *search(false); }

std::optional<std::vector<Sighting>> FileFinder::search(bool together) {
  std::vector<Entry> entries;
  for (std::size_t argument = 0; argument < names_.size(); ++argument) {
    if (together != (scopes_[argument] == NameScope::node_local))
      entries.push_back({Entry::Kind::name, argument, names_[argument]});
  }
  while (std::ranges::any_of(entries, &Entry::is_pending)) {
    std::vector<Entry> found = next_level(entries, together);
    if (together && !hosts_agree_on(found)) return std::nullopt;
    if (!together || runtime_.comm.rank() == 0) {
      for (const Entry& entry : found) remember(entry);
    }
    // What was found takes the place of the entry that led to it.
    for (std::size_t i = 0; i < entries.size(); ++i) entries[i].order = i;
    std::erase_if(entries, std::mem_fn(&Entry::is_pending));
    std::erase_if(found, std::mem_fn(&Entry::is_transient));
    found.insert(found.end(), std::move_iterator(entries.begin()), std::move_iterator(entries.end()));
    entries = std::move(found);
    std::ranges::stable_sort(entries, {}, &Entry::order);
  }

  std::vector<Sighting> sightings;
  sightings.reserve(entries.size());
  for (Entry& entry : entries) {
    found_before_.add(entry);
    sightings.push_back({entry.argument, entry.take_file(), entry.identity});
  }
  return sightings;
}

/// The positions of the entries that this rank looks at.
std::vector<std::size_t> FileFinder::own_share(std::span<const Entry> entries, bool together) const {
  const std::size_t pending = std::ranges::count_if(entries, &Entry::is_pending);
  const detail::Share share =
      together ? detail::Team::of_all(runtime_.comm).share_of(pending) : detail::Share{0, pending};
  std::vector<std::size_t> own;
  for (std::size_t i = 0, number = 0; i < entries.size(); ++i) {
    const Entry& entry = entries[i];
    if (!entry.is_pending()) continue;
    // Rank 0 has the job's standard input, and the credentials for servers.
    const bool is_for_first = names_a_descriptor(entry.path) || !detail::url_scheme(entry.path).empty();
    if (together && is_for_first ? runtime_.comm.rank() == 0 : share.begin <= number && number < share.end)
      own.push_back(i);
    ++number;
  }
  return own;
}

/// All that the pending entries lead to.
std::vector<FileFinder::Entry> FileFinder::next_level(std::span<const Entry> entries, bool together) {
  std::vector<Entry> found;
  Cost own;
  for (const std::size_t index : own_share(entries, together)) {
    look_at(entries[index], [&](Entry entry) {
      own.add(entry);
      entry.order = index;
      if (fits(own)) found.push_back(std::move(entry));
    });
  }
  if (const Cost all = total(own, entries, together); !fits(all)) refuse_as_too_many(entries, all, together);
  if (!together || runtime_.comm.size() == 1) return found;

  const detail::ByteBuffer sent = detail::to_bytes(std::exchange(found, {}));
  for (const detail::ByteBuffer& bytes : runtime_.comm.all_gather(sent.view()))
    std::ranges::move(detail::from_bytes<std::vector<Entry>>(bytes.view()), std::back_inserter(found));
  return found;
}

/// Adds what other ranks have found in this level, and all that was found before it.
FileFinder::Cost FileFinder::total(Cost own, std::span<const Entry> entries, bool together) const {
  std::array sums{own.files, own.bytes};
  if (together) runtime_.comm.sum(sums);
  Cost all{found_before_.files + sums[0], found_before_.bytes + sums[1]};
  for (const Entry& entry : entries) {
    if (!entry.is_pending()) all.add(entry);
  }
  return all;
}

bool FileFinder::fits(const Cost& cost) const {
  return list_allowance.budget_for(cost.bytes) <= runtime_.memory.budget().total;
}

/// Counts the remaining files without keeping them, so that the message can name a budget that is enough.
void FileFinder::refuse_as_too_many(std::span<const Entry> entries, const Cost& least, bool together) {
  Cost own;
  const std::function<void(const Entry&)> count = [&](const Entry& entry) {
    entry.is_pending() ? look_at(entry, count) : own.add(entry);
  };
  for (const std::size_t index : own_share(entries, together)) count(entries[index]);
  const Cost all = total(own, entries, together);
  throw detail::budget_too_small(list_allowance.budget_for(std::max(all.bytes, least.bytes)),
                                 fmt::format("reading {} files", all.files));
}

/// Hosts that see the same folder see the same files in it, unless a link leads elsewhere. So each host
/// checks only the folders and the links of unproven names. Collective.
bool FileFinder::hosts_agree_on(std::span<const Entry> entries) {
  std::vector<const Entry*> unproven;
  for (const Entry& entry : entries) {
    if (scopes_[entry.argument] == NameScope::unproven && (entry.is_transient() || entry.is_link))
      unproven.push_back(&entry);
  }
  if (unproven.empty()) return true;
  std::vector<std::uint64_t> doubts(names_.size());
  const auto [begin, end] = detail::Team::of_own_host(runtime_).share_of(unproven.size());
  for (const Entry* entry : std::span(unproven).subspan(begin, end - begin)) {
    runtime_.comm.check();
    if (doubts[entry->argument] == 0 && !provably_one_file(entry->identity, identities_(entry->path)))
      doubts[entry->argument] = 1;
  }
  runtime_.comm.sum(doubts);
  for (std::size_t argument = 0; argument < doubts.size(); ++argument) {
    if (doubts[argument] != 0) scopes_[argument] = NameScope::node_local;
  }
  return std::ranges::max(doubts) == 0;
}

void FileFinder::remember(const Entry& entry) {
  if (entry.is_pending() || entry.kind == Entry::Kind::parent) return;
  if (entry.place != 0) {
    const auto [known, is_new] = by_place_.emplace(entry.place, entry.path);
    if (!is_new) throw named_twice(entry.path, known->second);
  }
  if (entry.identity.inode == 0) return;
  // Hosts number their devices differently, so a match is confirmed by looking at both paths from here.
  const std::pair key(entry.identity.inode, entry.kind == Entry::Kind::file ? entry.identity.changed_ns : 0);
  const auto [first, is_new] = by_inode_.emplace(key, entry.path);
  if (is_new) return;
  // The first path is looked at only once, however many file systems have this inode.
  for (const std::string& path : {std::exchange(first->second, {}), entry.path}) {
    if (path.empty()) continue;
    const FileStatus status = status_of(path);
    const auto [known, is_other] = by_own_identity_.emplace(std::pair(status.device, status.inode), path);
    if (!is_other) throw named_twice(path, known->second);
  }
}

void FileFinder::look_at(const Entry& entry, Emit emit) {
  runtime_.comm.check();
  entry.kind == Entry::Kind::name ? look_at_name(entry, emit) : look_at_path(entry, emit);
}

void FileFinder::look_at_name(const Entry& entry, Emit emit) {
  const std::string& name = entry.path;
  if (name == "-" || name == "/dev/stdin") return emit({Entry::Kind::stream, entry.argument, "-", 1});
  if (!detail::url_scheme(name).empty()) {
    const auto add = [&](InputFile file, std::uint64_t blocks) {
      Entry found = entry.next(Entry::Kind::remote, file.path);
      found.place = place_of_remote(file);
      found.size = blocks;
      found.remote.push_back(std::move(file));
      emit(std::move(found));
    };
    return webhdfs_module().find_files(
        name, [&] { runtime_.comm.check(); }, add);
  }

  const bool exists = is_there(name);
  if (std::error_code absent;
      scopes_[entry.argument] == NameScope::unproven && !std::filesystem::is_directory(name, absent))
    emit(parent_of(entry));
  if (exists) return look_at_path(entry, emit);
  if (!is_glob(name)) return;
  std::vector<std::string> matches = glob_matches(name);
  has_reordered_ |= !std::ranges::is_sorted(matches);
  for (std::string& path : matches) emit(entry.next(Entry::Kind::match, std::move(path)));
}

/// If a glob spans several folders, its parent has no identity, and so proves nothing.
FileFinder::Entry FileFinder::parent_of(const Entry& name) {
  Entry parent = name.next(Entry::Kind::parent, detail::folder_of(name.path));
  if (!is_glob(parent.path)) parent.identity = identities_(parent.path);
  return parent;
}

void FileFinder::look_at_path(Entry entry, Emit emit) {
  const bool in_folder = entry.kind == Entry::Kind::in_folder;
  FileStatus status = status_of(entry.path, Links::not_followed);
  entry.is_link = status.is_link;
  if (entry.is_link) status = status_of(entry.path);
  entry.identity = identity_of(status);
  entry.size = status.size;
  entry.modified_ns = status.modified_ns;
  if (runtime_.hosts.names.size() > 1 && (entry.is_link || !in_folder))
    entry.place = place_of_path(entry.path);

  if (status.is_folder) {
    entry.kind = Entry::Kind::folder;
    emit(entry);
    return list_folder(entry, emit);
  }
  entry.kind = status.is_regular && !names_a_descriptor(entry.path) ? Entry::Kind::file : Entry::Kind::stream;
  if (in_folder && entry.kind == Entry::Kind::stream) {
    throw detail::input_error(detail::printable(entry.path) +
                              " is not a regular file (name the folder's files one by one)");
  }
  emit(std::move(entry));
}

void FileFinder::list_folder(const Entry& folder, Emit emit) {
  std::vector<std::string> paths = data_in_folder(folder.path);
  has_reordered_ |= !std::ranges::is_sorted(paths);
  for (std::string& path : paths) {
    Entry entry = folder.next(Entry::Kind::in_folder, std::move(path));
    if (folder.place != 0)
      entry.place = place_within(folder.place, std::filesystem::path(entry.path).filename());
    emit(std::move(entry));
  }
}

}  // namespace fanin::io
