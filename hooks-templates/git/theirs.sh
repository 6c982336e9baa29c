# Written by `mergeseal install`. It sets $theirs to the hooks directory that git would use without
# ours. That is asked each time, since it can differ between worktrees and its owner may change it.
# shellcheck shell=sh
theirs=$({
    echo "$(git rev-parse --git-common-dir)/hooks"
    git config --path --get-all core.hooksPath
} </dev/null | grep -v '/mergeseal/hooks$' | tail -n 1)

# A hook may ask git for the hooks directory, to find its parts in `pre-push.d` or the like.
for parts in "$theirs"/*.d; do
    [ ! -d "$parts" ] || [ -e "${dir:?}/${parts##*/}" ] ||
        ln -sf "$(CDPATH='' cd -- "$parts" && pwd)" "$dir/" 2>/dev/null
done
