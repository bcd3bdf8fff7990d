// Drives the tile kernels. A large split factorisation goes in groups of
// panels, and cuBLAS sums in FP32 what each takes from the columns after it:
//
//   for each group p
//     for each panel of p
//       U(panel) += L(below, earlier panels of p) L(panel, the same)'
//       the kernel factors A(panel) - U(panel)
//     for each later group q
//       U(q) += L(below, p) L(q, p)'
//
// Panels are narrow, to leave the work to cuBLAS, and groups wide, to pass over
// U seldom. The FP64 matrix is never copied.
//
// Each update is one FP16 product three times as deep (see PanelOperand).
// Tensor cores truncate their sums, so the small terms must come first. A
// group's operand therefore has its panels' cross terms in falling order and
// then their high halves in rising order: any first few panels form one range
// of it.
//
// The chain of panels, with the updates that they wait for, runs on a stream of
// high priority. The other updates overlap with it, on several streams so that
// each fills the last wave of the one before. A group's updates come in a fixed
// order, so results repeat bit for bit.

#include <algorithm>
#include <array>
#include <cstddef>
#include <vector>

#include "cholesky/device_factorization.h"
#include "cholesky/tile_kernels.h"
#include "platform/cuda_libraries.h"
#include "platform/parallel_for.h"

namespace ceres_gpu::internal {
namespace {

// Up to here a second block on a multiprocessor only slows the chain down.
constexpr int kMaxChainBoundSize = 3072;
constexpr int kUpdateStreams = 2;
constexpr int kChainLane = kUpdateStreams;
// cuBLAS repeats its results across streams only if each has its own workspace.
constexpr std::int64_t kCublasWorkspaceBytes = 2 << 20;
constexpr std::int64_t kAlignment = 256;
constexpr std::int64_t kHalfBytes = 2;

// The streams of a factorisation in panels.
struct PanelStreams {
  struct Lane {
    Stream stream;
    // The updates on this stream have finished with each operand buffer.
    std::array<Event, 2> operand_free = {CreateEvent(), CreateEvent()};
  };

  PanelStreams() {
    for (Lane& lane : lanes) lane.stream = CreateStream();
  }

  Stream chain = CreateStream(/*priority=*/-1);
  std::array<Lane, kUpdateStreams> lanes;
  Event handover = CreateEvent();
  // The group after next has all its updates but the one on the chain.
  Event lookahead = CreateEvent();
};

void Record(const Event& event, cudaStream_t stream) {
  Check(cudaEventRecord(event.get(), stream), "cudaEventRecord");
}

void Await(const Event& event, cudaStream_t stream) {
  Check(cudaStreamWaitEvent(stream, event.get()), "cudaStreamWaitEvent");
}

// Where everything lies in the factorisation's one allocation, in bytes.
struct Layout {
  Layout(Precision precision, std::int64_t size, PanelShape shape)
      : num_tile_rows(static_cast<int>(CeilDiv(size, kTileSize))),
        padded_size(num_tile_rows * kTileSize),
        panel_width(precision == Precision::kLow && shape.width > 0
                        ? std::min(shape.width, padded_size)
                        : padded_size),
        group_width(panel_width * shape.panels_per_group),
        num_panels(static_cast<int>(CeilDiv(size, panel_width))),
        num_groups(static_cast<int>(CeilDiv(size, group_width))) {
    const std::int64_t entry_bytes = precision == Precision::kFp64 ? 8 : 4;
    if (num_panels == 1) {
      Add(entry_bytes * padded_size * (padded_size + kTileSize) / 2);
    } else {
      // A group of the factor takes the place of the previous group's update,
      // which is larger, and no longer needed.
      Add(entry_bytes * padded_size * group_width);
      for (int group = 0; group < num_groups; ++group)
        updates.push_back(Add(entry_bytes * RowsFrom(group) * group_width));
      for (int group = 0; group < 2; ++group) {
        operands[group] = Add(kHalfBytes * operand_stride() *
                              std::max(0, RowsFrom(group) - panel_width));
      }
      cublas_workspaces = Add((kUpdateStreams + 1) * kCublasWorkspaceBytes);
    }
    solve_workspace = Add(TileSolveWorkspaceBytes(num_tile_rows));
    counters = Add((num_tile_rows + num_panels) * std::int64_t{sizeof(int)});
    diagonal_exchange = Add(std::int64_t{sizeof(double)} * num_tile_rows *
                            kDiagonalExchangeEntries);
  }

  int RowsFrom(int group) const { return padded_size - group * group_width; }
  int operand_depth() const { return 3 * group_width; }
  int operand_stride() const { return 2 * operand_depth(); }
  std::int64_t Add(std::int64_t part_bytes) {
    return std::exchange(bytes, bytes + RoundUp(part_bytes, kAlignment));
  }

  int num_tile_rows;
  int padded_size;
  int panel_width;
  int group_width;
  int num_panels;
  int num_groups;
  // The tiles come first.
  std::vector<std::int64_t> updates;  // Row-major.
  std::array<std::int64_t, 2> operands = {};
  std::int64_t cublas_workspaces = 0;
  std::int64_t solve_workspace = 0;
  // These two come last, and start each factorisation pending.
  std::int64_t counters = 0;
  std::int64_t diagonal_exchange = 0;
  std::int64_t bytes = 0;
};

class TileFactorization final : public DeviceFactorization {
 public:
  TileFactorization(DeviceContext* context, Precision precision,
                    std::int64_t size, PanelShape shape)
      : DeviceFactorization(context),
        layout_(precision, size, shape),
        storage_(*context, layout_.bytes),
        streams_(layout_.num_panels > 1 ? &context->Kept<PanelStreams>()
                                        : nullptr) {
    factor_.format = precision == Precision::kFp64 ? TileFormat::kFp64
                                                   : TileFormat::kSplitFp16;
    factor_.size = size;
    factor_.num_tile_rows = layout_.num_tile_rows;
    factor_.tiles = storage_.data();
    factor_.diagonal_exchange = At<double>(layout_.diagonal_exchange);
    factor_.failed = failed();
    if (streams_ != nullptr) cublas_ = context->cublas();
  }

  // After an error, these streams may not have rejoined the context's.
  ~TileFactorization() override {
    if (streams_ == nullptr) return;
    cudaStreamSynchronize(streams_->chain.get());
    for (const auto& lane : streams_->lanes)
      cudaStreamSynchronize(lane.stream.get());
  }

  const char* precision() const override {
    return factor_.format == TileFormat::kFp64 ? "FP64" : "split FP16";
  }

  void Factorize(const MatrixView& matrix, const double* scale,
                 double shift) override {
    *failed() = 0;
    factor_.scale = scale;
    matrix_ = matrix;
    shift_ = shift;
    cudaStream_t stream = context().stream();
    Check(cudaMemsetAsync(At<int>(layout_.counters), kPendingByte,
                          layout_.bytes - layout_.counters, stream),
          "cudaMemsetAsync");
    if (streams_ == nullptr) return FactorPanel(0, stream);

    Record(streams_->handover, stream);
    Await(streams_->handover, streams_->chain.get());
    for (int group = 0; group < layout_.num_groups; ++group) {
      FactorGroup(group);
      Record(streams_->handover, streams_->chain.get());
      if (group + 1 < layout_.num_groups) UpdateLaterGroups(group);
    }
    Await(streams_->handover, stream);
  }

  void Solve(const double* rhs, double* solution, const CgState* cg) override {
    LaunchSolve({rhs, solution, cg});
  }

  void SolveDirectly(const double* rhs, double* solution,
                     DenseCholesky::StoppingRule rule) override {
    LaunchSolve({rhs, solution, nullptr,
                 rule == DenseCholesky::StoppingRule::kBackwardError});
  }

 private:
  // Rows or columns [begin, end) of the padded matrix.
  struct Range {
    int begin;
    int end;
  };

  template <class T>
  T* At(std::int64_t offset) {
    return reinterpret_cast<T*>(storage_.data() + offset);
  }

  void LaunchSolve(TileSolve solve) {
    solve.workspace = At<std::byte>(layout_.solve_workspace);
    LaunchTileSolve(factor_, solve, context().stream());
  }

  Range Columns(int begin, int width) const {
    return {begin, std::min(begin + width, layout_.padded_size)};
  }

  float* UpdateAt(int row, int column) {
    const int group = column / layout_.group_width;
    const int origin = group * layout_.group_width;
    return At<float>(layout_.updates[group]) +
           std::int64_t{row - origin} * layout_.group_width + (column - origin);
  }

  // No product needs the rows of a group's first panel.
  std::byte* OperandAt(int group, int row, int offset) {
    const std::int64_t index =
        row - group * layout_.group_width - layout_.panel_width;
    return At<std::byte>(layout_.operands[group % 2]) +
           kHalfBytes * (index * layout_.operand_stride() + offset);
  }

  void FactorPanel(int begin, cudaStream_t stream) {
    const Range columns = Columns(begin, layout_.panel_width);
    TilePanel panel;
    panel.begin = columns.begin / kTileSize;
    panel.end = columns.end / kTileSize;
    panel.matrix = matrix_;
    panel.shift = shift_;
    if (begin > 0) {
      panel.update = UpdateAt(begin, begin);
      panel.update_stride = layout_.group_width;
    }
    if (columns.end < layout_.padded_size) {
      const int before = begin % layout_.group_width;
      panel.operand = {OperandAt(begin / layout_.group_width, columns.end, 0),
                       layout_.operand_depth(),
                       2 * (layout_.group_width - before - layout_.panel_width),
                       2 * layout_.group_width + before};
    }
    panel.row_progress = At<int>(layout_.counters);
    panel.job_counter = panel.row_progress + layout_.num_tile_rows +
                        begin / layout_.panel_width;
    const int blocks_per_multiprocessor =
        layout_.padded_size <= kMaxChainBoundSize
            ? 1
            : kTileBlocksPerMultiprocessor;
    LaunchTilePanelFactorization(
        factor_, panel,
        blocks_per_multiprocessor * context().properties().multiProcessorCount,
        stream);
  }

  void FactorGroup(int group) {
    const Range columns =
        Columns(group * layout_.group_width, layout_.group_width);
    for (int begin = columns.begin; begin < columns.end;
         begin += layout_.panel_width) {
      if (begin > columns.begin) {
        AddProduct(group, begin - columns.begin, {begin, layout_.padded_size},
                   Columns(begin, layout_.panel_width), kChainLane);
      }
      FactorPanel(begin, streams_->chain.get());
    }
  }

  void UpdateLaterGroups(int group) {
    const auto update = [&](int target, int lane) {
      const Range columns =
          Columns(target * layout_.group_width, layout_.group_width);
      AddProduct(group, layout_.group_width,
                 {columns.begin, layout_.padded_size}, columns, lane);
    };
    cudaStream_t chain = streams_->chain.get();
    Await(streams_->lookahead, chain);
    update(group + 1, kChainLane);
    for (const auto& lane : streams_->lanes)
      Await(streams_->handover, lane.stream.get());
    for (int target = group + 2; target < layout_.num_groups; ++target) {
      const int lane = target % kUpdateStreams;
      update(target, lane);
      if (target == group + 2)
        Record(streams_->lookahead, streams_->lanes[lane].stream.get());
    }
    for (const auto& lane : streams_->lanes) {
      Record(lane.operand_free[group % 2], lane.stream.get());
      Await(lane.operand_free[(group + 1) % 2], chain);
    }
  }

  // U(rows, columns) += L(rows, k) L(columns, k)', for k the first `depth`
  // columns of the group. cuBLAS sees the transpose of U.
  void AddProduct(int group, int depth, Range rows, Range columns, int lane) {
    using GemmEx = cublasStatus_t (*)(
        cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, int,
        const void*, const void*, cudaDataType, int, const void*, cudaDataType,
        int, const void*, void*, cudaDataType, int, cublasComputeType_t,
        cublasGemmAlgo_t);
    const Stream& stream =
        lane == kChainLane ? streams_->chain : streams_->lanes[lane].stream;
    Check(CERES_GPU_CUBLAS(cublasSetStream)(cublas_, stream.get()),
          "cublasSetStream");
    Check(CERES_GPU_CUBLAS(cublasSetWorkspace)(
              cublas_,
              At<std::byte>(layout_.cublas_workspaces +
                            lane * kCublasWorkspaceBytes),
              kCublasWorkspaceBytes),
          "cublasSetWorkspace");
    const int first = 2 * (layout_.group_width - depth);
    const int stride = layout_.operand_stride();
    const float alpha = 1 / (kSplitScale * kSplitScale);
    const float beta = group == 0 ? 0 : 1;
    Check(
        CERES_GPU_CUDA_FUNCTION_AS(GemmEx, kCublas, cublasGemmEx)(
            cublas_, CUBLAS_OP_T, CUBLAS_OP_N, columns.end - columns.begin,
            rows.end - rows.begin, 3 * depth, &alpha,
            OperandAt(group, columns.begin, layout_.operand_depth() + first),
            CUDA_R_16F, stride, OperandAt(group, rows.begin, first), CUDA_R_16F,
            stride, &beta, UpdateAt(rows.begin, columns.begin), CUDA_R_32F,
            layout_.group_width, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT),
        "cublasGemmEx");
  }

  const Layout layout_;
  Buffer<std::byte> storage_;
  PanelStreams* streams_;  // Null for one panel.
  cublasHandle_t cublas_ = nullptr;
  TileMatrix factor_;
  MatrixView matrix_;
  double shift_ = 0.0;
};

}  // namespace

std::unique_ptr<Factorization> CreateTileFactorization(DeviceContext* context,
                                                       Precision precision,
                                                       std::int64_t size,
                                                       PanelShape shape) {
  return std::make_unique<TileFactorization>(context, precision, size, shape);
}

std::int64_t TileFactorizationBytes(Precision precision, std::int64_t size,
                                    PanelShape shape) {
  return Layout(precision, size, shape).bytes;
}

}  // namespace ceres_gpu::internal
