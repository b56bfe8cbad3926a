#!/bin/sh
# with-kind.sh COMMAND...: runs COMMAND with CONTEXTS and LOAD_IMAGE set for two new kind clusters,
# and deletes them afterwards.
# Their pods reach each other, and their CoreDNS serves clusterset.local once the chart is installed.
set -eu
cd "$(dirname "$0")/.."
if ! command -v kind >/dev/null; then
	echo "install kind, or name two clusters: make test-cluster CONTEXTS=a,b LOAD_IMAGE='command that takes an image archive'" >&2
	exit 1
fi
kubectl=$(GOWORK=off go -C tools run ./cmd/provide kubectl)
scratch=$(mktemp -d)
created=
trap 'for name in $created; do kind delete cluster --name "$name"; done; rm -rf "$scratch"' EXIT
export KUBECONFIG="$scratch/kubeconfig"

for n in 1 2; do
	printf 'kind: Cluster\napiVersion: kind.x-k8s.io/v1alpha4\nnetworking: {podSubnet: 10.10%s.0.0/16, serviceSubnet: 10.20%s.0.0/16}\n' $n $n |
		kind create cluster --name "microoperators-$n" --config - --wait 3m
	created="$created microoperators-$n"
done
for n in 1 2; do
	other=$((3 - n))
	gateway=$("$kubectl" --context "kind-microoperators-$other" get nodes -o 'jsonpath={.items[0].status.addresses[?(@.type=="InternalIP")].address}')
	docker exec "microoperators-$n-control-plane" ip route add "10.10$other.0.0/16" via "$gateway"
	# The running pods reload this, and keep answering while they wait for the chart's CRD and RBAC.
	"$kubectl" --context "kind-microoperators-$n" -n kube-system create configmap coredns --dry-run=client -o yaml --from-literal 'Corefile=.:53 {
    errors
    health
    ready
    reload 2s
    kubernetes cluster.local clusterset.local in-addr.arpa {
        multicluster clusterset.local
        ttl 1
    }
}' | "$kubectl" --context "kind-microoperators-$n" replace -f -
done

CONTEXTS=kind-microoperators-1,kind-microoperators-2 \
	LOAD_IMAGE='load() { kind load image-archive --name microoperators-1 "$1" && kind load image-archive --name microoperators-2 "$1"; }; load' "$@"
