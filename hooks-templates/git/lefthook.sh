# Written by `mergeseal install`. Each time lefthook writes its hooks, it takes the place of ours.
# They all read this file first, so the push is still judged until mergeseal has put ours back.
# shellcheck shell=sh
case ${0##*/} in
pre-push)
    mergeseal_refs=$(cat)
    if [ -n "$mergeseal_refs" ]; then
        printf '%s\n' "$mergeseal_refs" |
            sh "$(git rev-parse --git-common-dir)/mergeseal/git-hook/pre-push" "$@" || exit
        # lefthook's own jobs need the refs too.
        exec <<REFS
$mergeseal_refs
REFS
    fi
    ;;
esac
