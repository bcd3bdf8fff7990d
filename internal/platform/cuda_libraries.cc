#include "platform/cuda_libraries.h"

#include <cufft.h>
#include <dlfcn.h>

#include <string>

namespace ceres_gpu::internal {
namespace {

std::string FileName(CudaLibrary library) {
  switch (library) {
    case CudaLibrary::kCublas:
      return "libcublas.so." + std::to_string(CUBLAS_VER_MAJOR);
    case CudaLibrary::kCublasLt:
      return "libcublasLt.so." + std::to_string(CUBLAS_VER_MAJOR);
    case CudaLibrary::kCusolver:
      return "libcusolver.so." + std::to_string(CUSOLVER_VER_MAJOR);
    case CudaLibrary::kCufft:
      return "libcufft.so." + std::to_string(CUFFT_VER_MAJOR);
  }
  return {};
}

[[noreturn]] void Throw(bool out_of_memory, const char* what, int status) {
  throw DeviceError(out_of_memory ? DeviceError::Kind::kOutOfMemory
                                  : DeviceError::Kind::kFault,
                    std::string(what) +
                        (out_of_memory ? ": out of memory"
                                       : ": status " + std::to_string(status)));
}

}  // namespace

void* LoadCudaFunction(CudaLibrary library, const char* name) {
  // The loader's search path comes first, then the toolkit of the build.
  const std::string file = FileName(library);
  void* handle = dlopen(file.c_str(), RTLD_LAZY);
  if (handle == nullptr)
    handle = dlopen((CERES_GPU_CUDA_LIBRARY_DIR "/" + file).c_str(), RTLD_LAZY);
  void* function = handle == nullptr ? nullptr : dlsym(handle, name);
  if (function == nullptr) {
    throw DeviceError(DeviceError::Kind::kUnavailable,
                      "cannot load " + std::string(name) + " from " + file +
                          ": " + dlerror());
  }
  return function;
}

void Check(cublasStatus_t status, const char* what) {
  if (status != CUBLAS_STATUS_SUCCESS)
    Throw(status == CUBLAS_STATUS_ALLOC_FAILED, what, status);
}

void Check(cusolverStatus_t status, const char* what) {
  if (status != CUSOLVER_STATUS_SUCCESS)
    Throw(status == CUSOLVER_STATUS_ALLOC_FAILED, what, status);
}

}  // namespace ceres_gpu::internal
