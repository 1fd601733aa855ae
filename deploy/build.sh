#!/usr/bin/env bash
# Configures and builds in DIRECTORY, with Ninja unless it was configured otherwise before.
#   deploy/build.sh DIRECTORY TARGET [CMAKE_OPTION...]
set -euo pipefail

directory=$1
target=$2
shift 2
CMAKE_GENERATOR=Ninja cmake -S "$(dirname "$0")/.." -B "$directory" --log-level=WARNING "$@"
cmake --build "$directory" --parallel "$(nproc)" --target "$target"
