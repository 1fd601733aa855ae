#!/usr/bin/env bash
# With the installed rlda, from a copy of this folder: enrols, trains and identifies, and builds an
# outside project on the library.
set -euo pipefail
# shellcheck source=tests/deploy/common.sh
source "$(dirname "$0")/common.sh"

rlda serve --listen 127.0.0.1:0 --data store 2>daemon.log &
daemon=$!
stop_at_exit "$daemon"
RLDA_URL=$(await_url daemon.log)
export RLDA_URL
rlda enrol trees "$checks/samples.csv"
rlda train trees
rlda identify trees "$checks/probe.json" | grep 'match.*birch'
kill "$daemon"
wait "$daemon"

cmake -S "$checks/consumer" -B consumer --log-level=WARNING
cmake --build consumer
[[ $(consumer/consumer) == "nearest: 2" ]]
