#include "io/hdf5/strings.hpp"

#include <algorithm>
#include <array>

namespace fanin::io::hdf5 {

void StringBlocks::count(std::size_t bytes) {
  if (bytes_ + bytes > limit_) throw TooMuchText(bytes_ + bytes);
  bytes_ += bytes;
}

char* StringBlocks::allocate(std::size_t bytes) {
  count(bytes);
  constexpr std::size_t block_bytes = 32 << 10;
  if (blocks_.empty() || blocks_.back()->capacity() - blocks_.back()->size() <= bytes) {
    blocks_.emplace_back(std::make_shared<detail::ByteBuffer>())
        ->room(std::max(bytes, std::min(block_bytes, limit_ / 4)));
  }
  return blocks_.back()->extend(bytes);
}

void StringBlocks::share(const StringBlocks& chunk) {
  count(std::min(chunk.bytes_, limit_ / 4));
  blocks_.insert(blocks_.end(), chunk.blocks_.begin(), chunk.blocks_.end());
}

std::unique_ptr<StringHeap> StringHeap::of(const Variable& variable, const detail::File& file) {
  if (H5Tget_class(variable.type) != H5T_STRING || H5Tis_variable_str(variable.type) <= 0 ||
      !variable.lies_in(file))
    return nullptr;
  const Handle creation(H5Fget_create_plist(Handle(H5Iget_file_id(variable.dataset))));
  std::size_t address_bytes = 0;
  std::size_t length_bytes = 0;
  hsize_t user_block = 0;
  check(H5Pget_sizes(creation, &address_bytes, &length_bytes));
  check(H5Pget_userblock(creation, &user_block));
  return address_bytes == 8 && length_bytes == 8 ? std::make_unique<StringHeap>(file, user_block) : nullptr;
}

bool StringHeap::resolve(std::string_view references, char* into, StringBlocks& strings) {
  const Collection* collection = nullptr;
  std::uint64_t collection_address = 0;
  for (; !references.empty(); references.remove_prefix(reference_bytes), into += sizeof(char*)) {
    const std::size_t length = detail::load<std::uint32_t>(references.data());
    const auto address = detail::load<std::uint64_t>(&references[4]);
    const auto number = detail::load<std::uint32_t>(&references[12]);
    char* copy = nullptr;
    if (length != 0) {
      copy = strings.allocate(length + 1);
      if (address != collection_address) collection = collection_at(collection_address = address);
      if (collection == nullptr || number >= collection->objects.size() ||
          collection->objects[number].size() != length)
        return false;
      detail::copy_padded(copy, collection->objects[number].data(), length);
      copy[length] = '\0';
    }
    detail::store(into, copy);
  }
  return true;
}

const StringHeap::Collection* StringHeap::collection_at(std::uint64_t address) {
  if (const auto kept = collections_.find(address); kept != collections_.end()) return &kept->second;

  // A collection and each of its objects start with a header, whose second half is a size.
  constexpr std::size_t header_bytes = 16;
  constexpr std::size_t most_kept_bytes = 1 << 20;
  std::array<char, header_bytes> header{};
  if (address > INT64_MAX / 2 ||
      file_.read_at(base_address_ + address, header.data(), header_bytes) != header_bytes ||
      !std::string_view(header.data(), header_bytes).starts_with("GCOL\1")) {
    return nullptr;
  }
  const auto size = detail::load<std::uint64_t>(&header[8]);
  if (size > most_kept_bytes) return nullptr;
  Collection collection;
  while (kept_bytes_ + size > most_kept_bytes) {
    collection = std::move(collections_.extract(collections_.begin()).mapped());
    kept_bytes_ -= collection.bytes.size();
    collection.objects.clear();
  }
  collection.bytes.resize(size);
  const char* bytes = collection.bytes.data();
  if (file_.read_at(base_address_ + address, collection.bytes.data(), size) != size) return nullptr;

  for (std::size_t at = header_bytes; at + header_bytes <= size;) {
    const std::size_t number = detail::load<std::uint16_t>(bytes + at);
    const auto length = detail::load<std::uint64_t>(bytes + at + 8);
    at += header_bytes;
    if (number == 0 || length > size - at) break;  // Object 0 is the free space at the end.
    if (number >= collection.objects.size()) collection.objects.resize(2 * number);
    collection.objects[number] = {bytes + at, length};
    at += (length + 7) / 8 * 8;
  }
  kept_bytes_ += size;
  return &collections_.emplace(address, std::move(collection)).first->second;
}

}  // namespace fanin::io::hdf5
