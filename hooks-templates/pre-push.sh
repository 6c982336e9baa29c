#!/bin/sh
# Written by `mergeseal install`; `mergeseal uninstall` removes it.
# It asks mergeseal about the push, then runs the hook that git would have run without it.

# Git gives the refs once, and both hooks need them.
refs=$(cat)
print_refs() { [ -z "$refs" ] || printf '%s\n' "$refs"; }
dir=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd)

# The other hook may call this script again, or a copy of it. MERGESEAL_PUSH lists where this push
# has been, so that it is judged once and no hook runs twice.
push=$({ printf '%s\n' "$@"; print_refs; } | git hash-object --stdin)
visit="<$push $(cd -- "$dir" && pwd -P)>"
visited=${MERGESEAL_PUSH-}
case $visited in *"$visit"*) exit 0 ;; esac
[ -n "$refs" ] || [ -z "$visited" ] || exit 0
export MERGESEAL_PUSH="$visited$visit"

is_judged() {
    case $visited in *"<$push "*) return 0 ;; esac
    # A git that has hooks in its config has run ours from there already.
    [ -z "${MERGESEAL_FROM_CONFIG-}" ] &&
        "${GIT_EXEC_PATH-}/git" hook list pre-push 2>/dev/null </dev/null | grep -qx mergeseal
}

# With no mergeseal to ask, stop only an agent's push to a protected branch or tag.
judge_alone() {
    agent="@AGENT_MARKS@"
    [ -n "$agent" ] || return 0
    while read -r _ _ ref _; do
        case $ref in
        @PROTECTED_REFS@)
            echo "Refusing to push to $ref: mergeseal is missing or crashed, so no review can be checked." >&2
            echo "Next: ask a person to reinstall mergeseal, or to delete $0" >&2
            return 1
            ;;
        esac
    done
}

if ! is_judged; then
    status=127
    if command -v mergeseal >/dev/null; then
        print_refs | mergeseal pre-push "$@"
        status=$?
    fi
    case $status in
    0) ;;
    1 | 2 | 3 | 4) exit "$status" ;;
    *) print_refs | judge_alone || exit ;;
    esac
fi
# This copy runs beside the other hooks, and not in the place of one.
case $dir in */mergeseal/git-hook) exit 0 ;; esac

next=$dir/pre-push.chained
if [ -d "$dir.chained" ]; then
    # That hook goes by its own name, or looks for files beside itself. So it has kept the name, in
    # a directory of links to the rest of this one.
    next=$dir.chained/pre-push
    for part in "$dir"/* "$dir"/.[!.]*; do
        name=${part##*/}
        [ ! -e "$part" ] || [ -e "$dir.chained/$name" ] || [ "$name" = pre-push ] ||
            ln -s "../${dir##*/}/$name" "$dir.chained/$name" 2>/dev/null
    done
elif [ ! -e "$next" ] && [ -f "$dir/theirs.sh" ]; then
    # shellcheck source=/dev/null
    . "$dir/theirs.sh"
    next=${theirs-}/pre-push
fi

if [ -e "$next" ]; then
    # pre-commit has moved us aside and is calling us, and must not be called back.
    case $0 in *.legacy) ! grep -qs hook-impl "$next" || exit 0 ;; esac
    [ ! -x "$next" ] || print_refs | "$next" "$@"
elif command -v git-lfs >/dev/null &&
    { [ -d "$(git rev-parse --git-common-dir)/lfs" ] || git config lfs.storage >/dev/null; }; then
    # Git LFS installs its hook only where there is none, and without it no large file is uploaded.
    print_refs | git lfs pre-push "$@"
fi
