# shellcheck shell=sh
# A daemon that is running restarts as the new version. No script touches allot-jobs.service, which holds the jobs.
if [ -d /run/systemd/system ]; then
  systemctl daemon-reload || true
  systemctl try-restart @unit@ || true
fi
