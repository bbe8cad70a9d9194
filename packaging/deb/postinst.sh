#!/bin/sh
# A daemon that is running restarts as the new version. None is started: it has no certificate yet.
# No script touches allot-jobs.service, which holds the running jobs.
set -e

if [ -e "${DPKG_ROOT:-}/usr/local/bin/allot" ]; then
  echo 'warning: Allot is also installed under /usr/local, and those programs and units are used first' >&2
fi

if [ "$1" = configure ] && [ -z "${DPKG_ROOT:-}" ] && [ -d /run/systemd/system ]; then
  systemctl daemon-reload || true
  deb-systemd-invoke try-restart @unit@ || true
fi
