#!/bin/sh
# test-install.sh OPERATOR...: runs `go install ...@main` as a user would, from outside the checkout and with an empty module cache.
# It sees the last commit, not the working tree.
set -eu
cd "$(dirname "$0")/.."
scratch=$(mktemp -d)
trap 'chmod -R u+w "$scratch" && rm -rf "$scratch"' EXIT
# The pinned commit of common is in the history.
if [ "$(git rev-parse --is-shallow-repository)" = true ]; then git fetch --quiet --unshallow; fi
git init --quiet --bare "$scratch/repository"
git push --quiet "$scratch/repository" HEAD:refs/heads/main
git -C "$scratch/repository" symbolic-ref HEAD refs/heads/main
. tools/local-repository.sh
checkout=$scratch/repository
# What has been downloaded already serves as the first proxy.
proxy="file://$(go env GOMODCACHE)/cache/download,$(go env GOPROXY)"

cd "$scratch"
for name in "$@"; do
	from_this_checkout env GOMODCACHE="$scratch/modules" GOBIN="$scratch/bin" GOPROXY="$proxy" \
		go install "github.com/microoperators/microoperators/operators/$name/cmd/$name@main" 2>"$scratch/log" || { cat "$scratch/log" >&2 && exit 1; }
	"$scratch/bin/$name" --version
done
