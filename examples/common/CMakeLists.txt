find_package(gflags REQUIRED)
find_package(nlohmann_json 3.9 REQUIRED)

# A program links only the files that it calls, and so only their flags.
add_library(ceres_gpu_common STATIC
  command_line.cc interrupt.cc json.cc machine_flags.cc output_files.cc progress.cc
  solver_flags.cc)
ceres_gpu_configure_target(ceres_gpu_common)
target_include_directories(ceres_gpu_common PUBLIC ${PROJECT_SOURCE_DIR}/examples)
target_link_libraries(ceres_gpu_common PUBLIC ceres_gpu gflags nlohmann_json::nlohmann_json)
set_source_files_properties(command_line.cc PROPERTIES
  COMPILE_DEFINITIONS CERES_GPU_VERSION="${PROJECT_VERSION}")
