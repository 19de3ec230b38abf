# shellcheck shell=bash
# Sourced by the scripts beside it: moves to the root of the checkout and installs tools on demand.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

# shellcheck disable=SC2034 # the scripts use it
readonly MODULE=github.com/swarmpact/swarmpact
readonly CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/swarmpact-ci

step() { printf '\n== %s\n' "$*"; }

die() {
	echo "$*" >&2
	exit 1
}

# go_tool PACKAGE@VERSION ARGS...: install that version once, and run it.
go_tool() {
	local package=${1%@*} folder=$CACHE/${1//\//_}
	[[ -x $folder/${package##*/} ]] || GOBIN=$folder go install "$1"
	"$folder/${package##*/}" "${@:2}"
}

golangci_lint() { go_tool github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0 "$@"; }

apidiff() { go_tool golang.org/x/exp/cmd/apidiff@v0.0.0-20261121134650-e1094eeca1b5 "$@"; }

# need_debian PROGRAM:PACKAGE...: install the packages whose program is missing.
need_debian() {
	local pair missing=()
	for pair; do command -v "${pair%:*}" >/dev/null || missing+=("${pair#*:}"); done
	((${#missing[@]} > 0)) || return 0
	apt-get -qq update
	DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends "${missing[@]}"
}

# The port's linter needs Node 20, and Debian 12 has 18.
need_node() {
	node -e 'process.exit(parseInt(process.versions.node) < 20 ? 1 : 0)' 2>/dev/null && return
	command -v micromamba >/dev/null || die "the TypeScript port needs Node 20 or later, or micromamba to install it"
	[[ -x $CACHE/node/bin/node ]] || micromamba create --quiet --yes --prefix "$CACHE/node" --channel conda-forge nodejs=22
	PATH=$CACHE/node/bin:$PATH
}
