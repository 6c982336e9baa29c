#!/bin/sh
# Judges $COMMIT of $REPOSITORY, which $LOGIN and $GH_TOKEN open. $NUMBER is its pull request, if
# it has one, and $TARGET the branch that it would land on.

set -eu
: "${COMMIT:?This event is of no pull request and no merge queue}"
PATH=$TOOLS/bin:$PATH
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
# Nothing is checked out: the change is only ever data. The token is in no file.
# shellcheck disable=SC2016
git clone --quiet --filter=blob:none --no-checkout --single-branch --no-tags -c credential.helper= \
    -c credential.helper='!f() { echo "username=$LOGIN"; echo "password=$GH_TOKEN"; }; f' \
    -- "$REPOSITORY" "$work/clone"
cd "$work/clone"
set -- ${NUMBER:+--pr "$NUMBER"} ${TARGET:+--target "$TARGET"} "$COMMIT"
#if review
standing() { GITHUB_STEP_SUMMARY='' mergeseal verify --json "$@" || true; }
if [ "${REVIEW-}" = true ] && standing "$@" | grep '"standing": "unreviewed"' >/dev/null; then
    # A reviewer is installed only when one is needed. Install any other here.
    add() { env -u MERGESEAL_SIGNING_KEY -u GH_TOKEN npm install --silent --prefix "$work" "$1"; }
    if [ -n "${ANTHROPIC_API_KEY-}" ] && ! command -v claude; then add @anthropic-ai/claude-code@2.1.358; fi
    if [ -n "${CODEX_API_KEY-}" ] && ! command -v codex; then add @openai/codex@0.177.3; fi
    PATH=$PATH:$work/node_modules/.bin
    set -- --review "$@"
fi
#end
mergeseal verify "$@"
