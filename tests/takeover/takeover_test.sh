#!/bin/bash
# Runs one case of the takeover tests, as a user would from a shell.
# Usage: takeover_test.sh CASE BUILD_FOLDER [SHARED_CERES]
# shellcheck disable=SC2016 # The quoted commands are for another shell.
set -euo pipefail

bin=$2/bin
run=("$bin/ceres_gpu_run")
module=$2/tests/takeover/libceres_module.so
shared_ceres=${3:-}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
unset "${!CERES_GPU_@}"

fail() {
  echo "FAILED: $*"
  tail -n 50 "$work/out" "$work/err"
  exit 1
}

expect_exit() {
  local expected=$1 code=0
  shift
  "$@" >"$work/out" 2>"$work/err" || code=$?
  [[ $code == "$expected" ]] || fail "$* exited with $code, not $expected"
}

expect_lines() {
  [[ $(grep -cE -- "$3" "$work/$1") == "$2" ]] || fail "not $2 lines of $3"
}

expect_solutions() { expect_lines out "$1" '^2.0000 3.0000 CONVERGENCE$'; }

expect_tally() {
  local time='\([0-9.]+ s\)'
  [[ $(tail -n 1 "$work/err") =~ ^ceres_gpu:\ $(($1 + $2))\ solves:\ 0\ on\ the\ GPU\ $time,\ $1\ on\ the\ CPU\ $time,\ $2\ by\ Ceres\ $time$ ]] ||
    fail "the last line does not count $1 solves on the CPU and $2 by Ceres"
}

# The same Ceres, under the name of another version.
use_other_ceres() {
  local soname
  soname=$(ldd "$module" | awk '/libceres\.so/ { print $1 }')
  cp "$shared_ceres" "$work/libceres.so.1.14.0"
  ln -s libceres.so.1.14.0 "$work/$soname"
  run=(env LD_LIBRARY_PATH="$work:${shared_ceres%/*}" "${run[@]}")
}

RelinkingTakesOverBothSolves() {
  expect_exit 0 env CERES_GPU_REPORT=brief "$bin/relinked_ceres_program"
  expect_solutions 3
  expect_lines err 2 '^ceres_gpu: cpu, 2 residuals'
  expect_lines err 1 '^ceres_gpu: ceres, 2 residuals.* s: .'
}

PreloadingTakesOverBothSolves() {
  expect_exit 0 "${run[@]}" "$bin/shared_ceres_program"
  expect_solutions 3
  expect_tally 2 1
}

ARelinkedProgramIsCounted() {
  expect_exit 0 "${run[@]}" "$bin/relinked_ceres_program"
  expect_tally 2 1
}

TheSolvesOfAScriptAddUp() {
  expect_exit 7 "${run[@]}" sh -c '"$0" | cat; "$0"; exit 7' "$bin/shared_ceres_program"
  expect_solutions 6
  expect_tally 4 2
}

AModuleLoadedLaterIsTakenOver() {
  expect_exit 0 "${run[@]}" "$bin/module_host" "$module"
  expect_solutions 3
  expect_tally 2 1
}

FlagsChooseTheBackEndAndTheReport() {
  expect_exit 0 "${run[@]}" --backend=LAPACK --report full \
    "$bin/shared_ceres_program" --report=none
  expect_solutions 3
  expect_lines err 3 'Dense linear algebra library +LAPACK'
  expect_lines err 2 'Schur eliminate'
  expect_lines err 3 '^Linear solver +DENSE_SCHUR'
  expect_exit 0 "${run[@]}" --automatic --report=full "$bin/shared_ceres_program"
  expect_solutions 3
  expect_lines err 3 '^Linear solver +SPARSE_SCHUR'
}

TheProgramKeepsItsDenseLibrary() {
  for flag in --backend= --backend=cuda; do
    expect_exit 0 "${run[@]}" "$flag" --report=full "$bin/shared_ceres_program"
    expect_lines err 2 'Dense linear algebra library +LAPACK'
  done
  expect_exit 0 "${run[@]}" --backend=eigen --report=full "$bin/shared_ceres_program"
  expect_lines err 3 'Dense linear algebra library +EIGEN'
}

AnotherVersionOfCeresIsRefused() {
  use_other_ceres
  expect_exit 1 "${run[@]}" "$bin/shared_ceres_program"
  expect_solutions 0
  expect_lines err 1 'cannot take over.*libceres.so.1.14.0'
}

AnotherVersionLoadedLaterSolvesByItself() {
  use_other_ceres
  expect_exit 0 "${run[@]}" "$bin/module_host" "$module"
  expect_solutions 3
  expect_lines err 1 'cannot take over.*libceres.so.1.14.0'
}

AProgramWithoutASharedCeresIsReported() {
  expect_exit 0 "${run[@]}" true
  expect_lines err 1 'true was not taken over.*relink'
}

MistakesAreReportedBeforeAnythingRuns() {
  for flag in --backend=abacus --device=first --report=long --unknown; do
    expect_exit 125 "${run[@]}" "$flag" echo ran
    expect_lines out 0 ran
    expect_lines err 1 "${flag#*=}"
  done
  expect_exit 125 env CERES_GPU_AUTOMATIC=false "${run[@]}" true
  expect_exit 125 "${run[@]}"
  expect_exit 127 "${run[@]}" "$work/missing"
  expect_exit 0 "${run[@]}" --help
  expect_lines out 1 '^Usage'
}

SignalsReachTheProgram() {
  expect_exit 143 "${run[@]}" sh -c 'kill -TERM $PPID; exec sleep 20'
}

ItRunsFromAFolderWithSpaces() {
  mkdir -p "$work/a b/bin" "$work/a b/lib"
  cp "${run[@]}" "$work/a b/bin"
  cp -r "$bin/../lib/ceres_gpu" "$work/a b/lib"
  expect_exit 0 "$work/a b/bin/ceres_gpu_run" "$bin/shared_ceres_program"
  expect_tally 2 1
}

"$1"
