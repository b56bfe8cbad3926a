#!/bin/sh
# Pins each operator to the last commit of common, or to its release,
# and tidies every module as `go install` will see it: without go.work.
set -eu
cd "$(dirname "$0")/.."
repository=github.com/microoperators/microoperators
common=$repository/common
tidy() { GOWORK=off go -C "$1" mod tidy; }

tidy common
if [ -n "$(git status --porcelain -- common)" ]; then
	echo "tidy: commit common first; the operators can pin only a commit" >&2
	exit 1
fi

. tools/local-repository.sh
revision=$(git log -1 --format=%H -- common)
# A release tag may be on a later commit.
release=$(git tag --merged HEAD --contains "$revision" --list 'common/v*' --sort=-version:refname | head -n 1)
revision=${release:-$revision}
version=$(cd / && from_this_checkout env GOWORK=off go list -m -f '{{.Version}}' "$common@${revision#common/}")
for operator in operators/*/; do
	GOWORK=off go -C "$operator" mod edit -require "$common@$version"
	from_this_checkout env GOWORK=off go -C "$operator" mod tidy
done

# The workspace needs a versioned replace for a sibling that no proxy has.
for old in $(sed -n "s|^replace $common \(v[^ ]*\) .*|\1|p" go.work); do go work edit -dropreplace "$common@$old"; done
go work edit -replace "$common@$version=./common"

for module in e2e operators/*/test e2e/solokubeclients/versus tools tools/pinned/*/; do tidy "$module"; done
echo "tidy: the operators require $common $version"
