#include "program/structure.h"

#include <string>

namespace ceres_gpu::internal::CERES_GPU_SIDE {
namespace {

struct Counts {
  CERES_GPU_HOST_DEVICE void operator+=(const Counts& other) {
    blocks += other.blocks;
    values += other.values;
  }
  std::int64_t blocks;
  std::int64_t values;
};

// An entry for each slot whose block has this role.
Entries SelectSlots(Executor& executor, const Incidence& incidence,
                    const Role* role, Role wanted, const ColumnLayout& layout,
                    Partition columns) {
  const Incidence::View view = incidence.view();
  const std::int32_t* column_block = layout.column_block.data();
  const int bits = columns.bits();
  return SelectEntries(
      executor, incidence.slot_block.size(),
      [=] CERES_GPU_KERNEL(std::int64_t slot) {
        const std::int32_t block = view.slot_block[slot];
        return role[block] == wanted
                   ? static_cast<std::uint64_t>(view.slot_row[slot]) << bits |
                         column_block[block]
                   : kNoEntry;
      });
}

// `first_column` is the matrix's first column in J.
void PlaceSlots(Executor& executor, const CellMatrix::View matrix,
                const Entries& entries, std::int32_t first_column,
                const Incidence& incidence, Structure* structure) {
  const std::int32_t* first_entry = entries.cell_begin.data();
  const std::int32_t* slots = entries.items.data();
  const std::int32_t* slot_block = incidence.slot_block.data();
  const std::int32_t* block_column = structure->columns.first_column.data();
  detail::Placement* placements = structure->placements.data();
  executor.ForEach(matrix.num_cells, [=] CERES_GPU_KERNEL(std::int64_t i) {
    const Cell cell = matrix.cells[i];
    const std::int32_t cell_column =
        first_column + matrix.column_begin[cell.column_block];
    for (int entry = first_entry[i]; entry < first_entry[i + 1]; ++entry) {
      const std::int32_t slot = slots[entry];
      placements[slot] = detail::Placement(
          cell.offset() + block_column[slot_block[slot]] - cell_column,
          matrix.width(cell.column_block));
    }
  });
}

ProblemSize CountReduced(Executor& executor, const Program& program,
                         const Structure& structure) {
  ProblemSize size;
  size.parameter_blocks = structure.columns.num_eliminated_blocks() +
                          structure.columns.num_unmerged_blocks;
  size.parameters = size.effective_parameters = structure.columns.num_columns();
  for (const ParameterSet& set : program.sets) {
    if (!set.has_manifold()) continue;
    const std::int32_t* column =
        structure.columns.first_column.data() + set.first_block;
    size.parameters +=
        (set.size - set.tangent_size) *
        executor
            .Reduce<std::int64_t>(set.count,
                                  [=] CERES_GPU_KERNEL(std::int64_t i) {
                                    return std::int64_t{column[i] >= 0};
                                  })
            .Get();
  }
  const std::int64_t* jacobian_begin = structure.jacobian_begin.data();
  const std::int32_t* residual_begin = structure.residual_begin.data();
  const Counts rows =
      executor
          .Reduce<Counts>(program.num_residual_blocks,
                          [=] CERES_GPU_KERNEL(std::int64_t row) {
                            return jacobian_begin[row] ==
                                           jacobian_begin[row + 1]
                                       ? Counts{}
                                       : Counts{1, residual_begin[row + 1] -
                                                       residual_begin[row]};
                          })
          .Get();
  size.residual_blocks = rows.blocks;
  size.residuals = rows.values;
  return size;
}

void RequirePlaceable(const Program& program, const ColumnLayout& columns) {
  bool fits = true;
  for (const ResidualBatch& batch : program.batches)
    fits &= batch.num_residuals <= detail::Placement::kMaxStride;
  const std::vector<std::int32_t>& begin = columns.reduced_begin_on_host;
  for (std::size_t i = 1; i < begin.size(); ++i)
    fits &= begin[i] - begin[i - 1] <= detail::Placement::kMaxStride;
  if (!fits)
    throw LeftToCeres("a block has more than " +
                      std::to_string(detail::Placement::kMaxStride) +
                      " residuals or parameters");
}

}  // namespace

Linearization::Linearization(Executor& executor, const Program& program,
                             const Structure& structure)
    : jacobian(executor.memory(),
               structure.num_jacobian_values + kValuePadding),
      residuals(AllocateZeros<double>(executor, program.num_residuals)) {
  const std::int64_t first_zero =
      structure.has_gaps() ? 0 : structure.num_jacobian_values;
  executor.Zero(jacobian.data() + first_zero,
                (jacobian.size() - first_zero) * sizeof(double));
}

Structure Analyze(Executor& executor, const Program& program, bool eliminate) {
  Incidence incidence = FindIncidence(executor, program);
  const Buffer<Role> roles =
      ChooseRoles(executor, program, incidence, eliminate);

  Structure structure;
  structure.indices = std::move(incidence.indices);
  structure.residual_begin = std::move(incidence.residual_begin);
  structure.columns = LayOutColumns(executor, program, incidence, roles);
  const ColumnLayout& layout = structure.columns;
  RequirePlaceable(program, layout);

  const Partition rows{program.num_residual_blocks,
                       structure.residual_begin.data()};
  const Partition eliminated{layout.num_eliminated_blocks(),
                             layout.eliminated_begin.data()};
  const Partition reduced{layout.num_reduced_blocks(),
                          layout.reduced_begin.data()};
  Entries e_entries = SelectSlots(executor, incidence, roles.data(),
                                  Role::kEliminated, layout, eliminated);
  structure.e = BuildCellMatrix(executor, rows, eliminated, &e_entries);
  Entries f_entries = SelectSlots(executor, incidence, roles.data(),
                                  Role::kReduced, layout, reduced);
  structure.f = BuildCellMatrix(executor, rows, reduced, &f_entries);
  structure.jacobian_begin =
      PlaceCellsTogether(executor, &structure.e, &structure.f);

  structure.placements =
      AllocateZeros<detail::Placement>(executor, program.num_slots);
  PlaceSlots(executor, structure.e.view, e_entries, 0, incidence, &structure);
  PlaceSlots(executor, structure.f.view, f_entries,
             layout.num_eliminated_columns, incidence, &structure);
  structure.reduced_size = CountReduced(executor, program, structure);
  structure.num_jacobian_values = Total(executor, structure.jacobian_begin);
  return structure;
}

}  // namespace ceres_gpu::internal::CERES_GPU_SIDE
