# ceres_gpu_add_functors(<target> <file.cu>...)
#
# Builds the files that call CERES_GPU_REGISTER_FUNCTOR into the target, which
# may be a program or any kind of library. Where ceres_gpu has no CUDA, or there
# is no nvcc, the files are left out and their functors run on the host.
#
# Call it outside any function, as it may have to enable the CUDA language.
macro(ceres_gpu_add_functors target)
  get_target_property(_ceres_gpu_architectures ceres_gpu::ceres_gpu CERES_GPU_CUDA_ARCHITECTURES)
  if(_ceres_gpu_architectures)
    include(CheckLanguage)
    check_language(CUDA)
    if(CMAKE_CUDA_COMPILER)
      if(NOT CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
        set(CMAKE_CUDA_ARCHITECTURES ${_ceres_gpu_architectures})
      endif()
      enable_language(CUDA)
      _ceres_gpu_compile_functors(${target} ${ARGN})
    else()
      message(WARNING "There is no nvcc, so the functors of ${target} will run on the host")
    endif()
  endif()
endmacro()

function(_ceres_gpu_compile_functors target)
  # A target that is older than the language has no architectures.
  get_target_property(architectures ${target} CUDA_ARCHITECTURES)
  if(NOT architectures)
    set_target_properties(${target} PROPERTIES CUDA_ARCHITECTURES "${CMAKE_CUDA_ARCHITECTURES}")
  endif()
  target_compile_features(${target} PRIVATE cuda_std_17)
  # Warning 20012 is about Eigen's defaulted constructors.
  target_compile_options(${target} PRIVATE
    "$<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr;--diag-suppress=20012>")

  # Nothing calls into a file of registrations, so a linker would leave it in
  # its static library. Each gets a symbol that the linker is told to look for.
  get_target_property(type ${target} TYPE)
  foreach(source IN LISTS ARGN)
    string(MAKE_C_IDENTIFIER "ceres_gpu_functors_${target}_${source}" anchor)
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    if(type STREQUAL "STATIC_LIBRARY")
      set(anchored ${CMAKE_CURRENT_BINARY_DIR}/${anchor}.cu)
      file(CONFIGURE OUTPUT ${anchored} @ONLY CONTENT
        "#include \"@source@\"\nextern \"C\" void @anchor@() {}\n")
      target_sources(${target} PRIVATE ${anchored})
      target_link_options(${target} INTERFACE LINKER:--undefined=${anchor})
    else()
      target_sources(${target} PRIVATE ${source})
    endif()
  endforeach()
endfunction()
