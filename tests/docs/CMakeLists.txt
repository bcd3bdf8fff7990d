add_test(NAME Docs.EveryOptionIsListed
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/options_test.sh ${PROJECT_SOURCE_DIR}
    $<TARGET_PROPERTY:Ceres::ceres,INTERFACE_INCLUDE_DIRECTORIES>
  COMMAND_EXPAND_LISTS)

if(NOT CERES_GPU_BUILD_PROGRAMS)
  return()
endif()

ceres_gpu_add_test(docs_test
  HOST snippets_test.cc
  LIBRARIES ceres_gpu::cec2022 ceres_gpu::device_bench)
target_compile_definitions(docs_test PRIVATE
  CERES_GPU_REFERENCE="${PROJECT_SOURCE_DIR}/examples/device_bench/reference/h100.json")

set(nvcc "")
if(CERES_GPU_WITH_CUDA)
  set(nvcc ${CMAKE_CUDA_COMPILER})
endif()
set(pages README.md benchmarks/README.md docs/bundle_adjuster.md docs/cec2022.md docs/device_bench.md)
if(CERES_GPU_COLMAP)
  list(APPEND pages docs/takeover.md)
endif()
foreach(page IN LISTS pages)
  string(REGEX REPLACE "^docs/|\\.md$" "" name ${page})
  add_test(NAME Docs.CommandsRun/${name}
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/commands_test.sh ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR} ${page})
  set_tests_properties(Docs.CommandsRun/${name} PROPERTIES
    ENVIRONMENT "NVCC=${nvcc};COLMAP=${CERES_GPU_COLMAP}")
endforeach()
