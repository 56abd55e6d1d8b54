#include "io/parquet/metadata.hpp"

#include <thrift/protocol/TCompactProtocol.h>
#include <thrift/transport/TBufferTransports.h>

#include <climits>

namespace fanin::io::parquet {
namespace {

namespace thrift = apache::thrift;
using thrift::protocol::TType;
using thrift::transport::TMemoryBuffer;
using Protocol = thrift::protocol::TCompactProtocolT<TMemoryBuffer>;

template <class T>
constexpr bool is_optional = false;
template <class T>
constexpr bool is_optional<std::optional<T>> = true;

template <class T>
constexpr TType wire_type = std::is_enum_v<T> ? TType::T_I32 : TType::T_STRUCT;
template <>
constexpr TType wire_type<bool> = TType::T_BOOL;
template <>
constexpr TType wire_type<std::int8_t> = TType::T_BYTE;
template <>
constexpr TType wire_type<std::int32_t> = TType::T_I32;
template <>
constexpr TType wire_type<std::int64_t> = TType::T_I64;
template <>
constexpr TType wire_type<std::string> = TType::T_STRING;
template <class T>
constexpr TType wire_type<std::vector<T>> = TType::T_LIST;
template <class T>
constexpr TType wire_type<std::optional<T>> = wire_type<T>;

class StructReader {
 public:
  StructReader(Protocol& protocol, Room& room) : protocol_(protocol), room_(room) {}

  void read(bool& value) { protocol_.readBool(value); }
  void read(std::int8_t& value) { protocol_.readByte(value); }
  void read(std::int32_t& value) { protocol_.readI32(value); }
  void read(std::int64_t& value) { protocol_.readI64(value); }
  void read(std::string& value) {
    protocol_.readBinary(value);
    room_.take(value.size());
  }
  template <class T>
  void read(std::optional<T>& value) {
    read(value.emplace());
  }
  template <class T>
  void read(std::vector<T>& list) {
    TType type{};
    std::uint32_t size = 0;
    protocol_.readListBegin(type, size);
    if (size != 0 && type != wire_type<T>) throw thrift::TException();
    room_.take(size * sizeof(T));
    list.resize(size);
    for (T& element : list) read(element);
  }
  template <class T>
  void read(T& value) {
    if constexpr (std::is_enum_v<T>) {
      std::int32_t number = 0;
      read(number);
      value = static_cast<T>(number);
    } else {
      read_struct(value);
    }
  }

 private:
  /// Reads an incoming Thrift field into the member with the same id and type.
  struct Receiver {
    StructReader& reader;
    std::int16_t id = 0;
    TType type{};
    std::uint32_t required = 0;  ///< A bit for each id.
    std::uint32_t received = 0;

    template <class T>
    void operator()(int member_id, T& member) {
      if constexpr (!is_optional<T>) required |= 1U << member_id;
      if (member_id != id || type != wire_type<T>) return;
      reader.read(member);
      received |= 1U << member_id;
      type = TType::T_VOID;
    }
    void written_only(int /*id*/, const auto& /*member*/) {}
  };

  template <class T>
  void read_struct(T& value) {
    Receiver receiver{*this};
    protocol_.readStructBegin(no_name_);
    for (;;) {
      protocol_.readFieldBegin(no_name_, receiver.type, receiver.id);
      value.fields(receiver);
      if (receiver.type == TType::T_STOP) break;
      if (receiver.type != TType::T_VOID) protocol_.skip(receiver.type);
    }
    protocol_.readStructEnd();
    if ((receiver.required & ~receiver.received) != 0) throw thrift::TException();
  }

  Protocol& protocol_;
  Room& room_;
  std::string no_name_;
};

class StructWriter {
 public:
  explicit StructWriter(Protocol& protocol) : protocol_(protocol) {}

  template <class T>
  void operator()(int id, T& member) {
    if constexpr (is_optional<T>) {
      if (member) (*this)(id, *member);
    } else {
      protocol_.writeFieldBegin("", wire_type<T>, static_cast<std::int16_t>(id));
      write(member);
    }
  }
  void written_only(int id, auto& member) { (*this)(id, member); }

  void write(bool value) { protocol_.writeBool(value); }
  void write(std::int8_t value) { protocol_.writeByte(value); }
  void write(std::int32_t value) { protocol_.writeI32(value); }
  void write(std::int64_t value) { protocol_.writeI64(value); }
  void write(std::string& value) { protocol_.writeBinary(value); }
  template <class T>
  void write(std::vector<T>& list) {
    protocol_.writeListBegin(wire_type<T>, list.size());
    for (T& element : list) write(element);
  }
  template <class T>
  void write(T& value) {
    if constexpr (std::is_enum_v<T>) {
      write(static_cast<std::int32_t>(value));
    } else {
      protocol_.writeStructBegin("");
      value.fields(*this);
      protocol_.writeFieldStop();
      protocol_.writeStructEnd();
    }
  }

 private:
  Protocol& protocol_;
};

template <class T>
std::optional<std::size_t> parse_struct(std::string_view bytes, T& into, Room& room) try {
  // Thrift multiplies a list's size by up to 16 in an int.
  const auto size = static_cast<std::int32_t>(std::min<std::size_t>(bytes.size(), INT_MAX));
  const std::int32_t longest_list = std::min(size, INT_MAX / 16);
  if (size == 0) return std::nullopt;
  static const auto unlimited = std::make_shared<thrift::TConfiguration>(INT_MAX);
  const auto buffer =
      std::make_shared<TMemoryBuffer>(reinterpret_cast<std::uint8_t*>(const_cast<char*>(bytes.data())), size,
                                      TMemoryBuffer::OBSERVE, unlimited);
  Protocol protocol(buffer, size, longest_list);
  into = {};
  StructReader(protocol, room).read(into);
  return size - buffer->available_read();
} catch (const thrift::TException&) {
  return std::nullopt;
}

template <class T>
std::string serialize_struct(T& value) {
  const auto buffer = std::make_shared<TMemoryBuffer>();
  Protocol protocol(buffer);
  StructWriter(protocol).write(value);
  return buffer->getBufferAsString();
}

}  // namespace

std::optional<std::size_t> parse(std::string_view bytes, FileMetaData& into, Room& room) {
  return parse_struct(bytes, into, room);
}
std::optional<std::size_t> parse(std::string_view bytes, PageHeader& into, Room& room) {
  return parse_struct(bytes, into, room);
}

std::string serialized(FileMetaData& metadata) { return serialize_struct(metadata); }
std::string serialized(PageHeader header) { return serialize_struct(header); }

}  // namespace fanin::io::parquet
