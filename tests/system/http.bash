# shellcheck shell=bash
# For system tests of HTTP. Source it after lib.sh, and call start_http_cluster in place of start_cluster.

# start_http_cluster: afterwards URL is the server's address, and TOKEN is the caller's token.
start_http_cluster() {
  echo 'HttpListen=127.0.0.1:0' >>"$WORK/etc/allot.conf"
  start_cluster
  find_server
  TOKEN=$(token_of '')
}

# find_server: sets URL again, as is needed after the controller has restarted.
find_server() { URL=$(allot web --address); }

# token_of [USER]
token_of() { scontrol token ${1:+"username=$1"} | cut -d= -f2; }

# call METHOD PATH [CURL_OPTION...]: prints the body, whatever the status. It sends TOKEN, if that is set.
call() { curl -sS --noproxy '*' -X "$1" ${TOKEN:+-H "X-SLURM-USER-TOKEN: $TOKEN"} "${@:3}" "$URL$2"; }

# status_of METHOD PATH [CURL_OPTION...]
status_of() { call "$@" -o /dev/null -w '%{http_code}'; }

# get PATH JQ_FILTER
get() { call GET "$1" --fail-with-body | jq -cr "$2"; }
