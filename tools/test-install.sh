#!/bin/sh
# test-install.sh OPERATOR...: runs `go install` at main and at a tag, and imports the libraries, as a user would:
# outside the checkout, with an empty module cache.
# It sees the last commit, not the working tree.
set -eu
cd "$(dirname "$0")/.."
scratch=$(mktemp -d)
trap 'chmod -R u+w "$scratch" && rm -rf "$scratch"' EXIT
# The pinned commit of common is in the history.
if [ "$(git rev-parse --is-shallow-repository)" = true ]; then git fetch --quiet --unshallow; fi
git init --quiet --bare "$scratch/repository"
git push --quiet "$scratch/repository" HEAD:refs/heads/main 'refs/tags/common/*:refs/tags/common/*'
git -C "$scratch/repository" symbolic-ref HEAD refs/heads/main
. tools/local-repository.sh
checkout=$scratch/repository
# The local module cache serves as the first proxy, which saves downloads.
proxy="file://$(go env GOMODCACHE)/cache/download,$(go env GOPROXY)"

prefix=github.com/microoperators/microoperators
as_a_user() {
	if ! from_this_checkout env GOWORK=off GOMODCACHE="$scratch/modules" GOBIN="$scratch/bin" GOPROXY="$proxy" \
		"$@" 2>"$scratch/log"; then
		cat "$scratch/log" >&2
		exit 1
	fi
}
# install NAME QUERY PATTERN: the binary's version must match.
install() {
	as_a_user go install "$prefix/operators/$1/cmd/$1@$2"
	reported=$("$scratch/bin/$1" --version)
	echo "@$2: $reported"
	case $reported in
	"$1 "$3) ;;
	*)
		echo "test-install: the version of $1 does not match $3" >&2
		exit 1
		;;
	esac
}

cd "$scratch"
for name in "$@"; do install "$name" main "v0.0.0-*"; done
for name in "$@"; do git -C repository tag "operators/$name/v0.0.1" main; done
for name in "$@"; do install "$name" v0.0.1 v0.0.1; done

mkdir program && cd program
cat >main.go <<END
package main

import (
	"fmt"

	"$prefix/common/status"
	"$prefix/operators/solo-kube-clients/pkg/kubernetes"
)

func main() { fmt.Printf("a new module sees %s and %T\n", status.Ready, kubernetes.NewPod("shop", "web")) }
END
as_a_user go mod init example.com/program
as_a_user go get "$prefix/common/status@main" "$prefix/operators/solo-kube-clients/pkg/kubernetes@main"
as_a_user go run .
