// Drives the tile kernels. A large split factorisation is right-looking over
// panels: a kernel factors panel p, and then for each later panel q cuBLAS adds
//
//   U(q) += L(rows from q on, p) L(rows of q, p)'
//
// in FP32, as one FP16 product three times as deep (see kOperandPlanes). The
// kernel of panel q subtracts U(q) from the FP64 matrix, so that is never
// copied.
//
// The chain of panels, with the one update that each next panel waits for, runs
// on a stream of high priority. The other updates overlap with it, spread over
// several streams so that each fills the last wave of the one before. A panel's
// updates all come in a fixed order, so results repeat bit for bit.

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

constexpr int kUpdateStreams = 2;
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
  // The panel after next has all its updates but the one on the chain.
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
  Layout(Precision precision, std::int64_t size, int panel_width)
      : num_tile_rows(static_cast<int>(CeilDiv(size, kTileSize))),
        padded_size(RoundUp(size, kTileSize)),
        width(precision == Precision::kLow && panel_width > 0 &&
                      panel_width < size
                  ? panel_width
                  : static_cast<int>(padded_size)),
        num_panels(static_cast<int>(CeilDiv(size, width))) {
    const std::int64_t entry_bytes = precision == Precision::kFp64 ? 8 : 4;
    if (num_panels == 1) {
      Add(padded_size * (padded_size + kTileSize) / 2 * entry_bytes);
    } else {
      // A panel of the factor takes the place of the previous panel's update,
      // which is larger, and no longer needed.
      Add(RowsFrom(0) * width * entry_bytes);
      Add(RowsFrom(1) * width * entry_bytes);
      updates.resize(num_panels);
      for (int panel = 1; panel < num_panels; ++panel)
        updates[panel] = Add(RowsFrom(panel) * width * entry_bytes);
      for (int panel = 0; panel < 2; ++panel) {
        operands[panel] =
            Add(RowsFrom(panel + 1) * kOperandPlanes * width * kHalfBytes);
      }
      cublas_workspaces = Add((kUpdateStreams + 1) * kCublasWorkspaceBytes);
    }
    pivot_blocks = Add(std::int64_t{num_tile_rows} * kPivotBlockEntries * 8);
    counters = Add(counter_bytes());
    solve_workspace = Add(TileSolveWorkspaceBytes(num_tile_rows));
  }

  std::int64_t RowsFrom(int panel) const {
    return std::max<std::int64_t>(0, padded_size - std::int64_t{panel} * width);
  }
  std::int64_t counter_bytes() const {
    return (num_tile_rows + num_panels) * std::int64_t{sizeof(int)};
  }
  std::int64_t Add(std::int64_t part_bytes) {
    return std::exchange(bytes, bytes + RoundUp(part_bytes, kAlignment));
  }

  int num_tile_rows;
  std::int64_t padded_size;
  int width;
  int num_panels;
  // The tiles come first.
  std::vector<std::int64_t> updates;
  std::array<std::int64_t, 2> operands = {};
  std::int64_t cublas_workspaces = 0;
  std::int64_t pivot_blocks = 0;
  std::int64_t counters = 0;
  std::int64_t solve_workspace = 0;
  std::int64_t bytes = 0;
};

class TileFactorization final : public DeviceFactorization {
 public:
  TileFactorization(DeviceContext* context, Precision precision,
                    std::int64_t size, int panel_width)
      : DeviceFactorization(context),
        layout_(precision, size, panel_width),
        storage_(*context, layout_.bytes),
        streams_(layout_.num_panels > 1 ? &context->Kept<PanelStreams>()
                                        : nullptr) {
    factor_.format = precision == Precision::kFp64 ? TileFormat::kFp64
                                                   : TileFormat::kSplitFp16;
    factor_.size = size;
    factor_.num_tile_rows = layout_.num_tile_rows;
    factor_.tiles = storage_.data();
    factor_.failed = failed();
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
  // The solves multiply by the inverses of the diagonal tiles.
  bool is_backward_stable() const override { return false; }

  void Factorize(const MatrixView& matrix, const double* scale,
                 double shift) override {
    *failed() = 0;
    factor_.scale = scale;
    cudaStream_t stream = context().stream();
    Check(cudaMemsetAsync(At<int>(layout_.counters), 0, layout_.counter_bytes(),
                          stream),
          "cudaMemsetAsync");
    if (streams_ == nullptr) return FactorPanel(matrix, shift, 0, stream);

    cublasHandle_t cublas = context().cublas();
    cudaStream_t chain = streams_->chain.get();
    Record(streams_->handover, stream);
    Await(streams_->handover, chain);
    const int last = layout_.num_panels - 1;
    for (int panel = 0; panel < last; ++panel) {
      FactorPanel(matrix, shift, panel, chain);
      Record(streams_->handover, chain);
      Await(streams_->lookahead, chain);
      Update(cublas, panel, panel + 1, kUpdateStreams, chain);
      for (const auto& lane : streams_->lanes)
        Await(streams_->handover, lane.stream.get());
      for (int target = panel + 2; target <= last; ++target) {
        const int lane = target % kUpdateStreams;
        cudaStream_t update_stream = streams_->lanes[lane].stream.get();
        Update(cublas, panel, target, lane, update_stream);
        if (target == panel + 2) Record(streams_->lookahead, update_stream);
      }
      for (const auto& lane : streams_->lanes) {
        Record(lane.operand_free[panel % 2], lane.stream.get());
        Await(lane.operand_free[(panel + 1) % 2], chain);
      }
    }
    FactorPanel(matrix, shift, last, chain);
    Record(streams_->handover, chain);
    Await(streams_->handover, stream);
  }

  void Solve(const double* rhs, double* solution, const CgState* cg) override {
    LaunchTileSolve(factor_, rhs, solution, cg,
                    At<std::byte>(layout_.solve_workspace), context().stream());
  }

 private:
  template <class T>
  T* At(std::int64_t offset) {
    return reinterpret_cast<T*>(storage_.data() + offset);
  }

  void FactorPanel(const MatrixView& matrix, double shift, int index,
                   cudaStream_t stream) {
    const int tile_columns = layout_.width / kTileSize;
    TilePanel panel;
    panel.begin = index * tile_columns;
    panel.end = std::min(panel.begin + tile_columns, layout_.num_tile_rows);
    panel.matrix = matrix;
    panel.shift = shift;
    if (index > 0) panel.update = At<float>(layout_.updates[index]);
    if (index < layout_.num_panels - 1)
      panel.operand = At<std::byte>(layout_.operands[index % 2]);
    panel.width = layout_.width;
    panel.pivot_blocks = At<double>(layout_.pivot_blocks);
    panel.row_progress = At<int>(layout_.counters);
    panel.next_job = panel.row_progress + layout_.num_tile_rows + index;
    LaunchTilePanelFactorization(
        factor_, panel, 2 * context().properties().multiProcessorCount, stream);
  }

  // U(target) is row-major, so cuBLAS sees its transpose.
  void Update(cublasHandle_t cublas, int source, int target, int workspace,
              cudaStream_t stream) {
    using GemmEx = cublasStatus_t (*)(
        cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, int,
        const void*, const void*, cudaDataType, int, const void*, cudaDataType,
        int, const void*, void*, cudaDataType, int, cublasComputeType_t,
        cublasGemmAlgo_t);
    Check(CERES_GPU_CUBLAS(cublasSetStream)(cublas, stream), "cublasSetStream");
    Check(CERES_GPU_CUBLAS(cublasSetWorkspace)(
              cublas,
              At<std::byte>(layout_.cublas_workspaces +
                            workspace * kCublasWorkspaceBytes),
              kCublasWorkspaceBytes),
          "cublasSetWorkspace");
    const int width = layout_.width;
    const int rows = static_cast<int>(layout_.RowsFrom(target));
    const int stride = kOperandPlanes * width;
    const std::byte* operand =
        At<std::byte>(layout_.operands[source % 2] +
                      kHalfBytes * (target - source - 1) * width * stride);
    const float alpha = 1 / (kSplitScale * kSplitScale);
    const float beta = source == 0 ? 0 : 1;
    Check(CERES_GPU_CUDA_FUNCTION_AS(GemmEx, kCublas, cublasGemmEx)(
              cublas, CUBLAS_OP_T, CUBLAS_OP_N, std::min(width, rows), rows,
              stride - width, &alpha, operand, CUDA_R_16F, stride,
              operand + kHalfBytes * width, CUDA_R_16F, stride, &beta,
              At<float>(layout_.updates[target]), CUDA_R_32F, width,
              CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT),
          "cublasGemmEx");
  }

  const Layout layout_;
  Buffer<std::byte> storage_;
  PanelStreams* streams_;  // Null for one panel.
  TileMatrix factor_;
};

}  // namespace

std::unique_ptr<Factorization> CreateTileFactorization(DeviceContext* context,
                                                       Precision precision,
                                                       std::int64_t size,
                                                       int panel_width) {
  return std::make_unique<TileFactorization>(context, precision, size,
                                             panel_width);
}

std::int64_t TileFactorizationBytes(Precision precision, std::int64_t size,
                                    int panel_width) {
  return Layout(precision, size, panel_width).bytes;
}

}  // namespace ceres_gpu::internal
