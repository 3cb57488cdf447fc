# Writes OUTPUT, with a line TILESIM_OP(conv_2d, "CONV_2D") for each function that the SOURCES
# define as PREFIXconv_2d(...). The lines are in the order of the capital names.

set(names "")
foreach(source IN LISTS SOURCES)
  file(STRINGS ${source} lines REGEX "^${PREFIX}[a-z0-9_]+\\(")
  string(REGEX MATCHALL "${PREFIX}[a-z0-9_]+" functions "${lines}")
  list(TRANSFORM functions REPLACE "^${PREFIX}" "")
  list(APPEND names ${functions})
endforeach()
list(TRANSFORM names TOUPPER)
list(SORT names)

set(text "")
foreach(name IN LISTS names)
  string(TOLOWER ${name} kind)
  string(APPEND text "TILESIM_OP(${kind}, \"${name}\")\n")
endforeach()
# This leaves an unchanged file alone, so editing an operator rebuilds nothing else.
file(CONFIGURE OUTPUT ${OUTPUT} CONTENT "${text}")
