#!/bin/sh
# Written by `mergeseal install`. It runs the hook of this name in your own core.hooksPath.
dir=$(dirname -- "$0")
# shellcheck source=/dev/null
. "$dir/theirs.sh"
hook=${theirs-}/@NAME@
[ ! -x "$hook" ] || exec "$hook" "$@"
