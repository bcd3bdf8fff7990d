#!/usr/bin/env bash
# Expects each nvcc command of a build, for the library and for users' functors,
# to name the chosen architectures and no other.
# Usage: architectures_test.sh COMPILE_COMMANDS ARCHITECTURE...
set -euo pipefail

expected=$(printf '%s\n' "${@:2}" | grep -oE '^[0-9]+' | sort -u)
commands=$(grep -E '"command":.* -x cu ' "$1")
while read -r command; do
  found=$(grep -oP 'arch=compute_\K[0-9]+' <<<"$command" | sort -u)
  [[ $found == "$expected" ]] || { echo "Not for ${*:2}: $command" && exit 1; }
done <<<"$commands"
