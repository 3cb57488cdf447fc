#pragma once

#include "compiler/import/tflite/model.h"

namespace tilesim {

bool is_tflite_file(ByteView bytes);

/// Works out every tensor's shape, for the open sizes that `given` and the options settle. An open
/// batch stays 1 if a run for each row of the arrays gives the same as one run for all.
Graph import_tflite(tflite::Model model, GivenArrays given = {}, const ImportOptions& options = {});

inline Graph import_tflite(Bytes file) {
  return import_tflite(tflite::read_model(std::move(file)));
}

}  // namespace tilesim
