#pragma once

#include "isa/kernels/kernels.h"

namespace tilesim::kernels {

using ProductKernel = void (*)(const Product&);

/// The AVX-512 VNNI product, or null on a host without it. Highway 1.0 has no 8-bit dot product.
ProductKernel vnni_product();

}  // namespace tilesim::kernels
