#!/bin/sh
# Even a purge leaves the state, the spool and /etc/allot. They are the site's, and no package made them.
set -e

if [ "$1" = purge ]; then
  rm -f "${DPKG_ROOT:-}/etc/systemd/system/multi-user.target.wants/@unit@"
fi
if [ "$1" = remove ] && [ -z "${DPKG_ROOT:-}" ] && [ -d /run/systemd/system ]; then
  systemctl daemon-reload || true
fi
