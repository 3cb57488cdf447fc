# Builds the pages' HTML, CSS and JavaScript into the library, and the system's Chart.js with them.
find_file(TILESIM_CHART_JS NAMES chart.min.js chart.umd.min.js
  PATHS /usr/share/javascript/chart.js /usr/share/nodejs/chart.js/dist
  DOC "Chart.js as one script, from the package libjs-chart.js" REQUIRED)

file(GLOB assets CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/assets/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${assets} ${TILESIM_CHART_JS})
set(entries "")
foreach(asset IN LISTS assets TILESIM_CHART_JS)
  cmake_path(GET asset FILENAME name)
  file(READ ${asset} text)
  if(asset STREQUAL TILESIM_CHART_JS)
    set(name chart.js)
    # A browser would look for this file beside the page.
    string(REGEX REPLACE "//# sourceMappingURL=[^\n]*" "" text "${text}")
  endif()
  string(APPEND entries "Asset{\"${name}\", R\"asset(${text})asset\"sv},\n")
endforeach()
file(CONFIGURE OUTPUT page_assets.inc CONTENT "@entries@" @ONLY)
