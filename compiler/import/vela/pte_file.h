#pragma once

#include "compiler/import/vela/model.h"

namespace tilesim::vela {

bool is_pte_file(ByteView file);

/// One method of an ExecuTorch file: by default `forward`, or else the first. Each call of an
/// Ethos-U delegate is a part. Throws one InputError that lists all that is not supported.
Model import_pte(SharedBytes file, const std::optional<std::string>& method = {});

}  // namespace tilesim::vela
