tilesim_group(compiler/graph      USES isa/layout isa/program)
tilesim_group(compiler/kernel     USES compiler/graph isa/assembly)
tilesim_group(compiler/schedule   USES compiler/kernel)
tilesim_group(compiler/partition  USES compiler/schedule)
tilesim_group(compiler/memory     USES compiler/schedule)
tilesim_group(compiler/codegen    USES compiler/memory)
tilesim_group(compiler/ops        USES compiler/kernel)
tilesim_group(compiler/backend    USES compiler/ops compiler/partition compiler/codegen)
tilesim_group(compiler/transforms USES compiler/backend)
tilesim_group(compiler/import     USES compiler/transforms LINKS ${onnx_namespace}onnx_proto
                                                           nlohmann_json::nlohmann_json)
tilesim_group(compiler            USES compiler/import)

tilesim_schema(tilesim_compiler_import import/tflite/tflite.fbs --reflect-types)
tilesim_schema(tilesim_compiler_import import/vela/pte.fbs)
tilesim_operator_list(tilesim_compiler_graph op_kinds compiler/ops "OpDef define_")

# The shared libraries must not get the importers through a batch that holds one of these.
set_source_files_properties(manual.cpp import/vela/model.cpp import/vela/rows.cpp
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
