// The functions that the linker's --wrap puts in place of Ceres's two Solves.

#include "protocol.h"

// The linker knows them by these names alone.
extern "C" {
void RealSolve(const void* options, void* problem,
               void* summary) asm("__real_" CERES_GPU_FREE_SOLVE);
void WrappedSolve(const void* options, void* problem,
                  void* summary) asm("__wrap_" CERES_GPU_FREE_SOLVE);
void RealMemberSolve(void* solver, const void* options, void* problem,
                     void* summary) asm("__real_" CERES_GPU_MEMBER_SOLVE);
void WrappedMemberSolve(void* solver, const void* options, void* problem,
                        void* summary) asm("__wrap_" CERES_GPU_MEMBER_SOLVE);
}

void WrappedSolve(const void* options, void* problem, void* summary) {
  if (!CeresGpuTakeOverSolve(options, problem, summary)) {
    RealSolve(options, problem, summary);
  }
}

void WrappedMemberSolve(void* solver, const void* options, void* problem,
                        void* summary) {
  if (!CeresGpuTakeOverSolve(options, problem, summary)) {
    RealMemberSolve(solver, options, problem, summary);
  }
}
