# Free of SimGrid, because the real-MPI runner links it.
collsim_library(reports COLD SOURCES *.cpp schedule/*.cpp
  PUBLIC collsim::results
  PRIVATE fmt::fmt nlohmann_json::nlohmann_json Boost::headers tinyxml2::tinyxml2)

set(COLLSIM_CHART_JS /usr/share/javascript/chart.js/chart.min.js
    CACHE FILEPATH "Where collsim finds Chart.js 3 when it writes a page")
target_compile_definitions(collsim_reports PRIVATE COLLSIM_CHART_JS="${COLLSIM_CHART_JS}")
collsim_embed(page.inc page/*)
target_include_directories(collsim_reports PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
