#!/bin/sh
# Written by `mergeseal install`; `mergeseal uninstall` removes it.
# It asks mergeseal about the push, then runs pre-push.chained: the hook that was here before.

# Git gives the refs once, and both hooks need them.
refs=$(cat)
print_refs() { [ -z "$refs" ] || printf '%s\n' "$refs"; }

# With no mergeseal to ask, stop only an agent's push to a protected branch.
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

chained=$(dirname "$0")/pre-push.chained
# pre-commit has moved us aside and is calling us, and must not be called back.
case $0 in *.legacy) ! grep -qs hook-impl "$chained" || exit 0 ;; esac
[ ! -x "$chained" ] || print_refs | "$chained" "$@"
