#pragma once

#include <algorithm>
#include <bit>
#include <string>
#include <vector>

#include "fanin/detail/codec/stream.hpp"
#include "fanin/detail/codec/traits.hpp"

namespace fanin::detail {

/// Appends at least one byte.
template <class T>
void encode(ByteBuffer& out, const T& value);
/// Decodes into `value`, reusing its allocations where possible.
template <class T>
void decode(ByteReader& in, T& value);

/// A value to decode into.
template <class T>
T blank() {
  if constexpr (std::is_default_constructible_v<T>) {
    return T();
  } else if constexpr (Tuple<T>) {
    return []<class... Parts>(std::tuple<Parts...>*) {
      return T(blank<Parts>()...);
    }(static_cast<typename PartsOf<T>::type*>(nullptr));
  } else {
    return std::bit_cast<T>(std::array<char, sizeof(T)>{});
  }
}

template <class T>
T decoded(ByteReader& in) {
  T value = blank<T>();
  decode(in, value);
  return value;
}

template <class T>
ByteBuffer to_bytes(const T& value) {
  ByteBuffer bytes;
  encode(bytes, value);
  return bytes;
}

template <class T>
T from_bytes(std::string_view bytes) {
  ByteReader in(bytes);
  T value = decoded<T>(in);
  if (!in.done()) ByteReader::fail();
  return value;
}

template <class T>
concept BulkSequence = Sequence<T> && std::ranges::contiguous_range<T> && RawBytes<typename T::value_type> &&
                       std::is_default_constructible_v<typename T::value_type> &&
                       (IsString<T> || requires(T& sequence) { sequence.resize(1); });

/// Encodes the structure of `value`, such as a container's size, and calls `visit` to encode each member.
template <class T, class Visit>
void encode_members(ByteBuffer& out, const T& value, Visit visit) {
  if constexpr (Tuple<T>) {
    std::apply([&](const auto&... members) { (visit(members), ...); }, value);
  } else if constexpr (is_instance<T, std::optional>) {
    encode(out, value.has_value());
    if (value) visit(*value);
  } else if constexpr (is_instance<T, std::variant>) {
    put_varint(out, value.index());
    std::visit(visit, value);
  } else {
    if constexpr (!is_std_array<T>) put_varint(out, std::ranges::size(value));
    if constexpr (BulkSequence<T>) {
      out.append({reinterpret_cast<const char*>(std::ranges::data(value)),
                  std::ranges::size(value) * sizeof(typename T::value_type)});
    } else {
      for (const typename T::value_type& item : value) visit(item);
    }
  }
}

template <class T, class Visit>
void decode_members(ByteReader& in, T& value, Visit visit) {
  const auto next = [&]<class Item>(std::type_identity<Item>) {
    Item item = blank<Item>();
    visit(item);
    return item;
  };
  if constexpr (Tuple<T>) {
    std::apply([&](auto&... members) { (visit(members), ...); }, value);
  } else if constexpr (is_instance<T, std::optional>) {
    value.reset();
    if (decoded<bool>(in)) value.emplace(next(std::type_identity<typename T::value_type>()));
  } else if constexpr (is_instance<T, std::variant>) {
    [&]<std::size_t... I>(std::size_t index, std::index_sequence<I...>) {
      ((index == I
            ? void(value.template emplace<I>(next(std::type_identity<std::variant_alternative_t<I, T>>())))
            : void()),
       ...);
    }(in.varint(), std::make_index_sequence<std::variant_size_v<T>>());
  } else if constexpr (is_std_array<T>) {
    for (auto& item : value) visit(item);
  } else if constexpr (BulkSequence<T>) {
    const std::size_t size = in.varint();
    const std::size_t bytes = size * sizeof(typename T::value_type);
    const char* items = in.take(bytes);
    if constexpr (std::same_as<T, std::string>) {
      value.assign(items, size);
    } else if constexpr (IsString<T>) {
      value = Word{{items, size}, items + size + padding_bytes};
    } else {
      value.resize(size);
      if (size != 0) std::memcpy(static_cast<void*>(std::ranges::data(value)), items, bytes);
    }
  } else {
    value.clear();
    for (std::size_t left = in.varint(); left > 0; --left) {
      if constexpr (Sequence<T>) {
        value.push_back(next(std::type_identity<typename T::value_type>()));
      } else if constexpr (requires { typename T::mapped_type; }) {
        value.insert(value.end(),
                     next(std::type_identity<std::pair<typename T::key_type, typename T::mapped_type>>()));
      } else {
        value.insert(value.end(), next(std::type_identity<typename T::key_type>()));
      }
    }
  }
}

}  // namespace fanin::detail

#include "fanin/detail/codec/archive.hpp"

namespace fanin::detail {

template <class T>
void encode(ByteBuffer& out, const T& value) {
  if constexpr (RawBytes<T>) {
    std::memcpy(out.extend(sizeof value), static_cast<const void*>(&value), sizeof value);
  } else if constexpr (OwnSerialize<T>) {
    const std::size_t start = out.size();
    SavingArchive(out) << value;
    if (out.size() == start) encode(out, '\0');
  } else {
    encode_members(out, value, [&](const auto& member) { encode(out, member); });
  }
}

template <class T>
void decode(ByteReader& in, T& value) {
  if constexpr (RawBytes<T>) {
    std::memcpy(static_cast<void*>(&value), in.take(sizeof value), sizeof value);
  } else if constexpr (OwnSerialize<T>) {
    const char* start = in.position();
    value = T();  // A `serialize` function may expect a fresh object.
    LoadingArchive(in) >> value;
    if (in.position() == start) in.take(1);
  } else {
    decode_members(in, value, [&](auto& member) { decode(in, member); });
  }
}

}  // namespace fanin::detail
