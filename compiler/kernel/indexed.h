#pragma once

#include "compiler/kernel/kernel_builder.h"

namespace tilesim {

/// The view as a table whose entries are its positions along `axis`.
BufferView table_along(const BufferView& view, size_t axis);

/// output[p] = table[indices[p], p] at each position p. The indices, and the table's axes after its
/// first, are broadcast to the output. An index outside the table faults when the program runs.
/// Indices are int32 or int64, and a table in the scratchpad is first stored in memory.
void load_indexed(KernelBuilder& builder, const BufferView& output, const BufferView& table,
                  const BufferView& indices);

/// The reverse: table[indices[p], p] = input[p]. No two positions may name the same element.
void store_indexed(KernelBuilder& builder, const BufferView& table, const BufferView& input,
                   const BufferView& indices);

}  // namespace tilesim
