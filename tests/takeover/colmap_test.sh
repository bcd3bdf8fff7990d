#!/bin/bash
# Runs an unmodified COLMAP's bundle_adjuster under the launcher, and expects
# stock COLMAP's error, poses and intrinsics.
# Usage: colmap_test.sh LAUNCHER COLMAP MODEL FINAL_ERROR COMPARED_ITERATIONS
set -euo pipefail

launcher=$1 colmap=$2 model=$3 final_error=$4 compared_iterations=$5
if [[ ! -d $model ]]; then
  echo "Needs the data folder $model"
  exit 77
fi
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# adjust NAME ITERATIONS [LAUNCHER]: leaves the log and a text model in $work.
adjust() {
  local output=$work/$1
  mkdir "$output"
  "${@:3}" "$colmap" bundle_adjuster --input_path "$model" --output_path "$output" \
    --BundleAdjustment.max_num_iterations "$2" 2>&1 | tee "$output.log"
  "$colmap" model_converter --input_path "$output" --output_path "$output" \
    --output_type TXT
}

# Each image's rotation and translation and each camera's intrinsics, one vector
# a line.
vectors() {
  {
    grep -v '^#' "$work/$1/images.txt" |
      awk 'NR % 2 { print "q" $1, $2, $3, $4, $5; print "t" $1, $6, $7, $8 }'
    awk '!/^#/ { print "f" $1, $5; print "k" $1, $6, $7, $8 }' "$work/$1/cameras.txt"
  } | sort
}

adjust full 20 "$launcher"
grep -q "Final cost : $final_error \[px\]" "$work/full.log"
grep -q '^ceres_gpu: 1 solve: .* 0 by Ceres' "$work/full.log"

adjust ours "$compared_iterations" "$launcher"
adjust stock "$compared_iterations"
paste <(vectors ours) <(vectors stock) | awk '
  {
    size = NF / 2; error = 0; norm = 0
    for (i = 2; i <= size; ++i) { error += ($i - $(size + i))^2; norm += $i^2 }
    if ($1 != $(size + 1) || !(error <= 1e-12 * norm)) { print "Differs:", $0; ++faults }
  }
  END { exit NR == 0 || faults > 0 }'
