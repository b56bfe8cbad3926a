#!/bin/sh
# generate.sh [--check] OPERATOR...: writes deep copies, CRDs and RBAC rules from the Go source,
# and then each chart's values and the pages of fields.
# With --check, fails if that changed anything.
set -eu
cd "$(dirname "$0")/.."
check=false
if [ "$1" = --check ]; then
	check=true
	shift
fi
controller_gen=$(GOWORK=off go -C tools run ./cmd/provide controller-gen)
fingerprint() { find "charts/$1" "operators/$1" docs/fields -type f -exec cksum {} + 2>/dev/null | sort; }

for name in "$@"; do
	before=$(fingerprint "$name")
	out=$PWD/charts/$name/generated
	rm -rf "$out"
	mkdir -p "$out/crds"
	(cd "operators/$name" && "$controller_gen" object crd "rbac:roleName=$name" paths=./... \
		"output:crd:dir=$out/crds" "output:rbac:dir=$out")
	if [ -f "operators/$name/crds.txt" ]; then
		grep -v '^#' "operators/$name/crds.txt" | while read -r module pattern; do
			dir=$(go -C "operators/$name" list -m -f '{{.Dir}}' "$module")
			for crd in "$dir"/$pattern; do cat "$crd" >"$out/crds/${crd##*/}"; done
		done
	fi
	# An operator that embeds one of its CRDs has a file of that name in a folder named generated.
	find "operators/$name" -path '*/generated/*.yaml' | while read -r copy; do
		cat "$out/crds/${copy##*/}" >"$copy"
	done
	GOWORK=off go -C tools run ./cmd/generate "$name"
	if $check && [ "$before" != "$(fingerprint "$name")" ]; then
		echo "generate: the generated files of $name were out of date, and have been rewritten; commit them" >&2
		exit 1
	fi
done
