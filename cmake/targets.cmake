# How this project's own targets are compiled.

# Gives a target the language level, the warnings, the internal headers and the
# definition CERES_GPU_WITH_CUDA.
function(ceres_gpu_configure_target target)
  set_target_properties(${target} PROPERTIES
    CXX_STANDARD 17 CXX_EXTENSIONS OFF CUDA_STANDARD 17
    POSITION_INDEPENDENT_CODE ON)
  target_include_directories(${target} PRIVATE
    ${ceres_gpu_SOURCE_DIR}/internal ${ceres_gpu_SOURCE_DIR}/include)
  target_compile_options(${target} PRIVATE
    $<$<COMPILE_LANGUAGE:CXX>:-Wall -Wextra -Wno-psabi -fno-math-errno>
    $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-Wextra --extended-lambda --expt-relaxed-constexpr>)
  # A project that adds this one and names no build type still gets a fast solver.
  target_compile_options(${target} PRIVATE "$<$<CONFIG:>:-O3;-DNDEBUG>")
  if(CERES_GPU_WARNINGS_AS_ERRORS)
    target_compile_options(${target} PRIVATE
      $<$<COMPILE_LANGUAGE:CXX>:-Werror>
      $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Werror --Werror=all-warnings>)
  endif()
  if(CERES_GPU_WITH_CUDA)
    target_compile_definitions(${target} PRIVATE CERES_GPU_WITH_CUDA)
    target_include_directories(${target} SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  endif()
endfunction()

# ceres_gpu_add_sources(<target> [HOST files] [CUDA files] [UNIFIED files])
#
# HOST files are always built, and CUDA files (.cu, or .cc that call the CUDA
# runtime) only with CUDA. A UNIFIED file is built for the host, and once more
# by nvcc for the device: see internal/platform/executor.h.
function(ceres_gpu_add_sources target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "HOST;CUDA;UNIFIED")
  target_sources(${target} PRIVATE ${arg_HOST} ${arg_UNIFIED})
  if(NOT CERES_GPU_WITH_CUDA)
    return()
  endif()
  target_sources(${target} PRIVATE ${arg_CUDA})
  foreach(source IN LISTS arg_UNIFIED)
    file(RELATIVE_PATH header ${ceres_gpu_SOURCE_DIR}/internal
      ${CMAKE_CURRENT_SOURCE_DIR}/${source})
    cmake_path(GET source STEM stem)
    set(wrapper ${CMAKE_CURRENT_BINARY_DIR}/${stem}_on_device.cu)
    file(CONFIGURE OUTPUT ${wrapper} CONTENT "#include \"${header}\"\n")
    target_sources(${target} PRIVATE ${wrapper})
  endforeach()
endfunction()

# ceres_gpu_add_executable(<name> [HOST files] [CUDA files] [LIBRARIES targets])
function(ceres_gpu_add_executable name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "HOST;CUDA;LIBRARIES")
  add_executable(${name})
  ceres_gpu_configure_target(${name})
  ceres_gpu_add_sources(${name} HOST ${arg_HOST} CUDA ${arg_CUDA})
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} ceres_gpu)
endfunction()
