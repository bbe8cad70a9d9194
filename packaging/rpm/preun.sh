# shellcheck shell=sh
# Stops the daemon alone, and only on removal. Jobs run on, and state stays.
if [ "$1" = 0 ] && [ -d /run/systemd/system ]; then
  systemctl disable --now @unit@ || true
fi
