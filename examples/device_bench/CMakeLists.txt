ceres_gpu_add_executable(device_bench
  HOST device_bench.cc measurement.cc report_command.cc run_command.cc scene_tasks.cc
  LIBRARIES ceres_gpu_device_bench_internal bundle_adjustment)
file(GLOB reference_results CONFIGURE_DEPENDS reference/*.json)
ceres_gpu_embed_text(device_bench reference.inc ${reference_results})
set_source_files_properties(measurement.cc PROPERTIES
  COMPILE_DEFINITIONS CERES_GPU_VERSION="${PROJECT_VERSION}")
