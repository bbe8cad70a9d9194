#!/usr/bin/env bash
# `allot cert` makes an authority once, and a folder of certificates for each name.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"

umask 0
allot cert authority pki
before=$(cat pki/ca*.pem)
refused 'never overwritten' allot cert authority pki
expect "$before" cat pki/ca*.pem

expect $'pki/compute/n1\npki/compute/n2\npki/compute/gpu' allot cert issue pki compute 'n[1-2]' gpu
expect $'700\n600\n600\n644' stat -c %a pki pki/ca-key.pem pki/compute/n1/{key,cert}.pem
cmp pki/ca.pem pki/compute/n2/ca.pem
refused differ cmp pki/compute/n{1,2}/key.pem

before=$(cat pki/compute/n1/cert.pem)
expect pki/compute/n1 allot cert issue --days 30 pki compute n1
[[ $(cat pki/compute/n1/cert.pem) != "$before" ]] || fail 'issuing again did not renew'

refused 'not a role' allot cert issue pki king n1
refused 'not a host name' allot cert issue pki admin good,../bad
refused 'limit of 64' allot cert issue pki admin "$(printf 'n%.0s' {1..65})"
refused 'from 1 to 36500' allot cert issue --days 0 pki admin head
refused 'elsewhere/ca.pem: No such file' allot cert issue elsewhere admin head
[[ ! -e pki/admin ]] || fail 'a refused command wrote something'
