#!/usr/bin/env bash
# Runs the shell blocks of a page, with small inputs under the names that the
# page uses. NVCC and COLMAP name those programs, or are empty.
# Usage: commands_test.sh CHECKOUT BUILD_FOLDER PAGE
set -euo pipefail

checkout=$1 build=$2 page=$1/$3
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
mkdir -p ceres_gpu sparse/0 DATA
ln -s "$build" build
ln -s "$build" ceres_gpu/build
ln -s "$checkout/include" ceres_gpu/include
cp "$checkout/tests/docs/gpu_benchmarks_program.cu" program.cu
cp "$checkout/examples/device_bench/reference/h100.json" theirs.json
echo 1,2,3,4,5,6,7,8,9,10 >points.csv
PATH=$build/bin:$PATH

# Three images in a row see nine points, each a little off.
awk 'BEGIN {
  print "1 SIMPLE_RADIAL 1000 1000 500 500 500 0" > "sparse/0/cameras.txt"
  for (image = 1; image <= 3; ++image) {
    keypoints = ""
    for (point = 0; point < 9; ++point) {
      x = point % 3; y = int(point / 3); z = 5 + point % 4
      keypoints = keypoints " " 500 * (1 + (x - image) / z) + sin(image * point) " " 500 * (1 + y / z) " " point + 1
      if (image == 1) print point + 1, x, y, z, "0 0 0 0 1", point, 2, point, 3, point > "sparse/0/points3D.txt"
    }
    print image, "1 0 0 0", -image, "0 0 1", image ".jpg\n" substr(keypoints, 2) > "sparse/0/images.txt"
  }
}'

edits=(
  # These are stages of CI by themselves.
  -e '/^scripts\//d'
  -e '/benchmark_suite/{s/$/ --scale=0.01 --max_seconds=1/;b}'
  -e 's/T257/8x200x700/; s/device_bench run/& --max_seconds 1/; s/cec2022 bench/& --milliseconds 1/'
  -e 's/--dimension 1000 /--dimension 20 /; s/--population 100000/--population 1000/'
  # Not every machine has a GPU.
  -e 's/_library cuda/_library auto/; s,/cuda,/eigen,g'
)
[[ -n $NVCC ]] || edits+=(-e '/^nvcc /d')
[[ -n $COLMAP ]] || edits+=(-e '/ colmap /d')
PATH=${NVCC:+${NVCC%/*}:}$PATH${COLMAP:+:${COLMAP%/*}}
# shellcheck disable=SC2016 # The backquotes are Markdown's.
sed -n '/^```sh$/,/^```$/{/^```/!p}' "$page" | sed "${edits[@]}" >commands.sh
[[ -s commands.sh ]]

while read -r file; do
  bundle_adjuster --synthetic 8x200x700 --num_iterations 0 --output "$file" >/dev/null
done < <(grep -o 'problem-[0-9-]*pre.txt.bz2' commands.sh)
if grep -q input_data commands.sh; then
  cec2022 generate --dimension 10 --output_dir input_data
fi
bash -euxo pipefail commands.sh
