#!/bin/sh
# Stops the daemon alone, and only on removal. Jobs run on, and their results wait in the spool.
set -e

if [ "$1" = remove ] && [ -z "${DPKG_ROOT:-}" ] && [ -d /run/systemd/system ]; then
  deb-systemd-invoke stop @unit@ || true
fi
