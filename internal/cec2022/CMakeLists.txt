# The CEC 2022 suite is a library of its own, so that programs which only solve
# do not compile it.
add_library(ceres_gpu_cec2022 STATIC)
add_library(ceres_gpu::cec2022 ALIAS ceres_gpu_cec2022)
set_target_properties(ceres_gpu_cec2022 PROPERTIES EXPORT_NAME cec2022)
ceres_gpu_configure_target(ceres_gpu_cec2022)
target_link_libraries(ceres_gpu_cec2022 PUBLIC ceres_gpu)
ceres_gpu_add_sources(ceres_gpu_cec2022
  HOST binary_files.cc cost_function.cc cpu_evaluation.cc evaluator.cc layout.cc
       plan.cc residuals.cc seeded_instance.cc text_files.cc
  CUDA batch_uploader.cc fused_kernel.cu gemm_pipeline.cu gpu_evaluation.cc
       shifted_product.cu)
if(NOT CERES_GPU_WITH_CUDA)
  target_sources(ceres_gpu_cec2022 PRIVATE gpu_evaluation_without_cuda.cc)
endif()

# Compiles the CPU kernel for one instruction set. Each copy has xsimd under a
# name of its own, or the linker could give one copy another's instructions.
function(ceres_gpu_add_cec2022_kernel name)
  set(target ceres_gpu_cec2022_${name})
  add_library(${target} OBJECT cpu_kernel_simd.cc)
  ceres_gpu_configure_target(${target})
  target_link_libraries(${target} PRIVATE xsimd)
  target_compile_options(${target} PRIVATE ${ARGN} -ffp-contract=fast)
  target_compile_definitions(${target} PRIVATE
    CERES_GPU_CEC2022_KERNEL=k${name}Kernel xsimd=ceres_gpu_xsimd_${name})
  target_sources(ceres_gpu_cec2022 PRIVATE $<TARGET_OBJECTS:${target}>)
endfunction()

find_package(xsimd QUIET)
if(NOT xsimd_FOUND OR xsimd_VERSION VERSION_LESS 8)
  message(STATUS "Without xsimd 8 or later (libxsimd-dev), the CEC 2022 suite "
    "uses no SIMD on the CPU")
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  ceres_gpu_add_cec2022_kernel(Avx2 -mavx2 -mfma)
  ceres_gpu_add_cec2022_kernel(Avx512 -mavx512f -mfma)
  target_compile_definitions(ceres_gpu_cec2022 PRIVATE CERES_GPU_CEC2022_X86_KERNELS)
endif()
