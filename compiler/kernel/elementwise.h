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

/// Keeps every bit. The input is broadcast, and the two may be laid out differently.
void copy(KernelBuilder& builder, const BufferView& output, const BufferView& input);

/// Loads all of an image that lies in memory, in so many bands of rows, and points `image` at the
/// copy. If there is no room, it does nothing. The copy lasts as long as the result.
[[nodiscard]] std::optional<BufferHandle> bring_on_chip(KernelBuilder& builder, BufferView& image,
                                                        int64_t bands = 1);

}  // namespace tilesim
