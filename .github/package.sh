#!/bin/sh
# The release workflow's packaging, which the tests of `install.sh --from` run too.
#
#   package.sh archive DIST PROGRAM TAG TARGET   Packs one platform's binary into DIST
#   package.sh finish DIST                       Adds install.sh, and the checksums of all in DIST
set -eu
source_dir=$(cd "$(dirname "$0")/.." && pwd)
mkdir -p "$2"
dist=$(cd "$2" && pwd)

case $1 in
archive)
    program=$3 name=mergeseal-$4-$5
    scratch=$(mktemp -d)
    trap 'rm -rf "$scratch"' EXIT
    mkdir -p "$scratch/$name/completions"
    cp "$program" "$source_dir/README.md" "$source_dir/LICENSE" "$scratch/$name"
    "$program" man --dir "$scratch/$name/man"
    for shell in bash zsh fish powershell; do
        "$program" completions "$shell" >"$scratch/$name/completions/mergeseal.$shell"
    done
    case $name in
    *-windows-*) (cd "$scratch" && 7z a "$dist/$name.zip" "$name") ;;
    # The variable keeps macOS from adding a file of attributes for each file.
    *) COPYFILE_DISABLE=1 tar -czf "$dist/$name.tar.gz" -C "$scratch" "$name" ;;
    esac
    ;;
finish)
    cd "$dist"
    cp "$source_dir/install.sh" .
    shasum -a 256 install.sh mergeseal-* >SHA256SUMS
    ;;
*) echo "Unknown step $1" >&2 && exit 2 ;;
esac
