#include "cholesky/checked_dense_cholesky.h"

#include <exception>
#include <new>

#include "platform/device_error.h"

namespace ceres_gpu::internal {
namespace {

// Such a matrix takes 32 TB, and the counts of its tiles still fit in an int.
constexpr std::int64_t kMaxSize = 2'000'000;

}  // namespace

DenseCholesky::Result CheckedDenseCholesky::Factorize(const Matrix& matrix,
                                                      const Hints& hints) {
  return CheckAndRun({matrix, hints, false, nullptr, nullptr});
}

DenseCholesky::Result CheckedDenseCholesky::Solve(const double* rhs,
                                                  double* solution) {
  return CheckAndRun({std::nullopt, Hints(), true, rhs, solution});
}

DenseCholesky::Result CheckedDenseCholesky::FactorAndSolve(const Matrix& matrix,
                                                           const Hints& hints,
                                                           const double* rhs,
                                                           double* solution) {
  return CheckAndRun({matrix, hints, true, rhs, solution});
}

const char* CheckedDenseCholesky::FindFault(const CholeskyCall& call) const {
  if (call.matrix) {
    const Matrix& matrix = *call.matrix;
    if (matrix.size < 0) return "The matrix has a negative size.";
    if (matrix.size > kMaxSize) return "The matrix has over 2,000,000 rows.";
    if (matrix.leading_dimension < matrix.size)
      return "The matrix's leading dimension is less than its size.";
    if (matrix.size > 0 && matrix.values == nullptr)
      return "The matrix's values are null.";
    if (!(call.hints.radius > 0.0)) return "The radius is not positive.";
  } else if (!factored_size_) {
    return "Solve needs a successful Factorize before it.";
  }
  const std::int64_t size = call.matrix ? call.matrix->size : *factored_size_;
  if (call.solves && size > 0 &&
      (call.rhs == nullptr || call.solution == nullptr)) {
    return "The right-hand side or the solution is null.";
  }
  return nullptr;
}

DenseCholesky::Result CheckedDenseCholesky::CheckAndRun(
    const CholeskyCall& call) {
  Result result;
  const auto fail = [&](Status status, const char* message) {
    result.status = status;
    result.message = message;
  };
  if (call.matrix) factored_size_.reset();
  if (const char* fault = FindFault(call)) {
    fail(Status::kFatalError, fault);
    return result;
  }
  const std::int64_t size = call.matrix ? call.matrix->size : *factored_size_;
  factored_size_.reset();
  try {
    if (size > 0) Run(call, size, &result);
    // A bad right-hand side does the factor no harm.
    if (result.ok() || !call.matrix) factored_size_ = size;
  } catch (const DeviceError& error) {
    fail(error.kind() == DeviceError::Kind::kOutOfMemory ? Status::kOutOfMemory
                                                         : Status::kFatalError,
         error.what());
  } catch (const std::bad_alloc&) {
    fail(Status::kOutOfMemory, "The factor does not fit in host memory.");
  } catch (const std::exception& error) {
    fail(Status::kFatalError, error.what());
  }
  return result;
}

}  // namespace ceres_gpu::internal
