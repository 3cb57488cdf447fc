tilesim_library(tilesim_compiler)
tilesim_precompile(tilesim_compiler compiler/lowering/nest.h)
tilesim_schema(tilesim_compiler tflite/tflite.fbs --reflect-types)
target_link_libraries(tilesim_compiler PUBLIC tilesim_isa PRIVATE ${onnx_namespace}onnx_proto)
