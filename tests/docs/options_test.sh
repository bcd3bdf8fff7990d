#!/usr/bin/env bash
# Expects docs/options.md to name every field of Ceres's Solver::Options, and
# every field that ceres_gpu adds to the options and the summary.
# Usage: options_test.sh CHECKOUT CERES_INCLUDE_FOLDER...
set -euo pipefail

# fields FIRST_LINE LAST_LINE HEADER
fields() {
  sed -n "/$1/,/$2/p" "$3" | sed 's,//.*,,' | grep -oP '\b[a-z][a-z0-9_]*(?= =( |$)|;)' |
    grep -vxE 'true|false|default|const|e[0-9]+'
}

for folder in "${@:2}"; do
  [[ -f $folder/ceres/solver.h ]] && break
done
names=$(fields 'struct CERES_EXPORT Options' 'struct CERES_EXPORT Summary' "$folder/ceres/solver.h")
names+=" $(fields 'struct Options' '^};' "$1/include/ceres_gpu/solver.h")"

status=0
for name in $names; do
  grep -q "\`$name\`" "$1/docs/options.md" || { echo "Not listed: $name" && status=1; }
done
exit $status
