#!/usr/bin/env bash
# Runs a command with loopback as its only network, so that DDS reaches no robot nearby.
# That takes root; for other users the tests rely on their own ROS domain and on localhost discovery.
set -euo pipefail
if unshare --net ip link set lo up 2>/dev/null; then
  exec unshare --net bash -c 'ip link set lo up && exec "$@"' isolated "$@"
fi
exec "$@"
