# Libraries of their own, so that programs which only solve do not compile them.
find_package(nlohmann_json 3.9 REQUIRED)
find_package(LAPACK REQUIRED)
find_path(KISSFFT_INCLUDE_DIR kissfft/kissfft.hh REQUIRED DOC "From libkissfft-dev")

# ceres_gpu_embed_text(<target> <name> files...)
#
# Lets the target include <name>: each file's text as a string literal, with
# commas between them.
function(ceres_gpu_embed_text target name)
  set(literals "")
  set(separator "")
  foreach(file IN LISTS ARGN)
    file(READ ${file} text)
    string(APPEND literals "${separator}R\"embedded(${text})embedded\"\n")
    set(separator ",")
  endforeach()
  file(CONFIGURE OUTPUT embedded/${name} CONTENT "@literals@" @ONLY)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/embedded)
endfunction()

# The public part: results, their JSON, and SummaryData.
add_library(ceres_gpu_device_bench STATIC results.cc results_json.cc summary_data.cc)
add_library(ceres_gpu::device_bench ALIAS ceres_gpu_device_bench)
set_target_properties(ceres_gpu_device_bench PROPERTIES EXPORT_NAME device_bench)
ceres_gpu_configure_target(ceres_gpu_device_bench)
target_link_libraries(ceres_gpu_device_bench
  PUBLIC ceres_gpu
  PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)

# The rest of the program: measuring, advice and reports.
add_library(ceres_gpu_device_bench_internal STATIC)
ceres_gpu_configure_target(ceres_gpu_device_bench_internal)
ceres_gpu_add_sources(ceres_gpu_device_bench_internal
  HOST advice.cc cec_tasks.cc cholesky_tasks.cc csv_report.cc gpubench_tasks.cc
       host_fft.cc host_processor.cc html_report.cc numbers.cc rate_plot.cc report.cc
       sweep.cc tasks.cc text_report.cc
  CUDA gpu_processor.cc inputs.cu)
if(NOT CERES_GPU_WITH_CUDA)
  target_sources(ceres_gpu_device_bench_internal PRIVATE gpu_processor_without_cuda.cc)
endif()
ceres_gpu_embed_text(ceres_gpu_device_bench_internal report.css.inc report.css)
ceres_gpu_embed_text(ceres_gpu_device_bench_internal report.js.inc report.js)
target_include_directories(ceres_gpu_device_bench_internal SYSTEM PRIVATE ${KISSFFT_INCLUDE_DIR})
target_link_libraries(ceres_gpu_device_bench_internal
  PUBLIC ceres_gpu::device_bench
  PRIVATE ceres_gpu::cec2022 LAPACK::LAPACK ${CMAKE_DL_LIBS})

# Otherwise every complex product in the FFT tests its result for NaN.
set_source_files_properties(host_fft.cc PROPERTIES COMPILE_OPTIONS -ffinite-math-only)
