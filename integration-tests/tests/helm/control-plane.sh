#!/usr/bin/env bash
# Runs etcd and kube-apiserver on loopback until standard input ends, and then deletes their folder.
# Usage: control-plane.sh FOLDER ETCD KUBE_APISERVER CLIENT_PORT PEER_PORT API_PORT
set -euo pipefail
folder=$1 client=http://127.0.0.1:$4 peer=http://127.0.0.1:$5
cd "$folder"

"$2" --data-dir etcd --listen-client-urls "$client" --advertise-client-urls "$client" --listen-peer-urls "$peer" \
  --initial-advertise-peer-urls "$peer" --initial-cluster "default=$peer" >etcd.log 2>&1 &
etcd=$!
"$3" --etcd-servers "$client" --bind-address 127.0.0.1 --advertise-address 127.0.0.1 --secure-port "$6" \
  --endpoint-reconciler-type none --service-cluster-ip-range 10.96.0.0/16 --cert-dir certificates \
  --token-auth-file tokens.csv --authorization-mode RBAC --service-account-issuer laneswitch-tests \
  --service-account-key-file accounts.key --service-account-signing-key-file accounts.key >apiserver.log 2>&1 &
apiserver=$!

trap 'kill -KILL "$apiserver" "$etcd" || true; wait; rm -r "$folder"' EXIT
read -r || true
