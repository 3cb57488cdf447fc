#pragma once

// Reading FlatBuffers. Their verifier checks offsets only: any field may be absent, and any index
// wrong.

#include <vector>

#include "isa/base/error.h"
#include "isa/types/elements.h"
#include "tflite_generated.h"

namespace tilesim::tflite {

template <class T>
size_t length(const flatbuffers::Vector<T>* list) {
  return list == nullptr ? 0 : list->size();
}

/// Copies bytewise, since writers do not always align 64-bit elements.
template <class Wider, class T>
std::vector<Wider> values_of(const flatbuffers::Vector<T>* list) {
  std::vector<Wider> values(length(list));
  for (size_t i = 0; i < values.size(); ++i) values[i] = load_as<T>(list->Data() + i * sizeof(T));
  return values;
}

inline size_t checked_index(int64_t index, size_t count, std::string_view what) {
  if (index >= 0 && std::cmp_less(index, count)) return index;
  throw InputError("the model is damaged: it refers to {} {}, and has {}", what, index, count);
}

template <class T>
const T& element(const flatbuffers::Vector<flatbuffers::Offset<T>>* list, int64_t index,
                 std::string_view what) {
  const size_t position = checked_index(index, length(list), what);
  return *list->Get(position);
}

inline std::string text_of(const flatbuffers::String* text) {
  return text == nullptr ? "" : text->str();
}

/// Throws an InputError if a verified table has a field after the first `known`.
inline void check_fields(const void* stored, size_t known, std::string_view what) {
  const auto& table = *static_cast<const flatbuffers::Table*>(stored);
  const auto end = flatbuffers::ReadScalar<flatbuffers::voffset_t>(table.GetVTable());
  for (size_t field = known; 2 * (field + 2) < end; ++field) {
    if (!table.CheckField(2 * (field + 2))) continue;  // two entries come before the fields'
    throw InputError("{} has field {}, which tilesim does not know; accepted: {}", what, field,
                     known == 0 ? "none" : fmt::format("fields 0 to {}", known - 1));
  }
}

/// The same for a table that tflite.fbs has.
template <class Table>
void check_fields(const Table& table, std::string_view what) {
  check_fields(&table, Table::MiniReflectTypeTable()->num_elems, what);
}

}  // namespace tilesim::tflite
