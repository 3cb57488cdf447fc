#pragma once

// Kernels that go through whole tensors element by element, wherever those lie.

#include "compiler/kernel/kernel_builder.h"

namespace tilesim {

/// A nest over the shape that the views broadcast to. Axes on which the first output has size 1 and
/// an input does not are reduced.
LoopNest elementwise_nest(const KernelBuilder& builder, std::span<const BufferView> outputs,
                          std::span<const BufferView> inputs);

DataType widest_operand(const LoopNest& nest);

/// output = primitive(inputs...)
void map(KernelBuilder& builder, const Primitive& primitive, const BufferView& output,
         const std::vector<BufferView>& inputs);

/// `value` is an integer, or the bits of a float.
void fill(KernelBuilder& builder, const BufferView& output, int64_t value);

/// Keeps every bit. The input is broadcast, and the two may be laid out differently. It is free if
/// they are the same.
void copy(KernelBuilder& builder, const BufferView& output, const BufferView& input);

/// Whether a copy's two operands have different axes innermost.
bool transposes(const LoopNest& copy);

}  // namespace tilesim
