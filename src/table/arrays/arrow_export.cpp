#include "table/arrays/arrow_export.hpp"

#include <array>
#include <cerrno>
#include <memory>
#include <new>

namespace fanin::table {
namespace {

/// Gives an exported struct the object that keeps its memory alive.
template <class Struct, class Keeper>
void hand_over(Struct& exported, std::unique_ptr<Keeper> keeper) {
  exported.private_data = keeper.release();
  exported.release = [](Struct* self) {
    delete static_cast<Keeper*>(self->private_data);
    self->release = nullptr;
  };
}

/// Releases the children that the consumer has not moved out.
template <class Struct>
struct Children {
  explicit Children(std::size_t count) : structs(count) {
    for (Struct& child : structs) pointers.push_back(&child);
  }
  Children(const Children&) = delete;
  Children& operator=(const Children&) = delete;
  ~Children() {
    for (Struct& child : structs) {
      if (child.release != nullptr) child.release(&child);
    }
  }

  std::vector<Struct> structs;
  std::vector<Struct*> pointers;
  const void* no_valid_bits = nullptr;
};

struct FieldTexts {
  std::string name;
  std::string format;
  std::string metadata;
};

FieldTexts texts_of(const ArrowColumn& column) {
  FieldTexts texts{column.name, column.format, {}};
  const auto put = [&](std::size_t size) {
    const auto number = static_cast<std::int32_t>(size);
    texts.metadata.append(reinterpret_cast<const char*>(&number), sizeof number);
  };
  put(column.metadata.size());
  for (const auto& [key, value] : column.metadata) {
    for (const std::string* text : {&key, &value}) {
      put(text->size());
      texts.metadata += *text;
    }
  }
  return texts;
}

void export_schema(const std::vector<FieldTexts>& fields, ArrowSchema& schema) {
  auto children = std::make_unique<Children<ArrowSchema>>(fields.size());
  for (std::size_t i = 0; i < fields.size(); ++i) {
    auto texts = std::make_unique<FieldTexts>(fields[i]);
    children->structs[i] = {.format = texts->format.c_str(),
                            .name = texts->name.c_str(),
                            .metadata = texts->metadata.data(),
                            .flags = ARROW_FLAG_NULLABLE};
    hand_over(children->structs[i], std::move(texts));
  }
  schema = {.format = "+s",
            .name = "",
            .n_children = static_cast<std::int64_t>(fields.size()),
            .children = children->pointers.data()};
  hand_over(schema, std::move(children));
}

void export_batch(std::vector<ArrowColumn> columns, std::int64_t rows, ArrowArray& batch) {
  struct Buffers {
    ArrowColumn column;
    std::array<const void*, 3> pointers;
  };
  auto children = std::make_unique<Children<ArrowArray>>(columns.size());
  for (std::size_t i = 0; i < columns.size(); ++i) {
    auto buffers = std::make_unique<Buffers>(Buffers{std::move(columns[i]), {}});
    ArrowColumn& column = buffers->column;
    const bool has_text = column.format == "U" || column.format == "Z";
    // Some consumers refuse a null pointer even for no bytes.
    for (detail::ByteBuffer* buffer : {&column.elements, &column.text}) buffer->room(0);
    buffers->pointers = {column.valid_bits.data(), column.elements.data(), column.text.data()};
    children->structs[i] = {.length = rows,
                            .null_count = static_cast<std::int64_t>(column.nulls),
                            .n_buffers = has_text ? 3 : 2,
                            .buffers = buffers->pointers.data()};
    hand_over(children->structs[i], std::move(buffers));
  }
  batch = {.length = rows,
           .n_buffers = 1,
           .n_children = static_cast<std::int64_t>(columns.size()),
           .buffers = &children->no_valid_bits,
           .children = children->pointers.data()};
  hand_over(batch, std::move(children));
}

struct PendingBatch {
  std::vector<FieldTexts> fields;
  Children<ArrowArray> batch{1};  ///< It is marked as released once the consumer has taken it.
};

}  // namespace

ArrowStream export_arrow(std::vector<ArrowColumn> columns, std::size_t rows) {
  auto pending = std::make_unique<PendingBatch>();
  for (const ArrowColumn& column : columns) pending->fields.push_back(texts_of(column));
  export_batch(std::move(columns), static_cast<std::int64_t>(rows), pending->batch.structs.front());
  ArrowArrayStream stream{
      .get_schema =
          [](ArrowArrayStream* self, ArrowSchema* schema) {
            try {
              export_schema(static_cast<PendingBatch*>(self->private_data)->fields, *schema);
              return 0;
            } catch (const std::bad_alloc&) {
              return ENOMEM;
            }
          },
      .get_next =
          [](ArrowArrayStream* self, ArrowArray* batch) {
            *batch = std::exchange(static_cast<PendingBatch*>(self->private_data)->batch.structs.front(), {});
            return 0;
          },
      .get_last_error = [](ArrowArrayStream* /*self*/) -> const char* { return nullptr; }};
  hand_over(stream, std::move(pending));
  return ArrowStream(&stream);
}

}  // namespace fanin::table
