#!/bin/sh
# Builds mergeseal or unpacks a release, puts it on PATH, and registers it with your coding agents.
set -eu

usage() {
    cat <<'END'
Usage: ./install.sh [OPTIONS]

Where to register the hook (default: your own settings, for repositories that opt in):
  --project DIR            In the repository that holds DIR
  --target DIR             In your own settings, with DIR in place of the home directory

The binary:
  --from FILE|URL          Take it from a release archive, which needs no Rust. The archive must
                           match the SHA256SUMS beside it
  --sha256 HEX             Check the archive against this instead
  --bin-dir DIR            Put it in DIR (default: ~/.local/bin), and stop there unless
                           another option asks for more
  --binary-only            Put it in place, and stop there
  --copy                   Copy it (the default)
  --link                   Link to the build instead; needs --i-know-symlink-risk

In place of installing:
  --uninstall [--purge]    Remove the entries and files; --purge deletes receipts too
  --doctor [--security]    Check the setup; also takes --live and --edit

Passed on to mergeseal: --host HOST, --gate-only, --mcp, --cloud, --ci FORGE, --ci-review, --everywhere,
--workflows, --no-allow, --allow, --dry-run
END
}

# Usage: stop EXIT_CODE MESSAGE HINT
stop() {
    printf 'Error: %s\nHint: %s\n' "$2" "$3" >&2
    exit "$1"
}

misuse() { stop 2 "$1" "Run ./install.sh --help"; }
has() { command -v "$1" >/dev/null 2>&1; }
quoted() { printf "'%s'" "$(printf %s "$1" | sed "s/'/'\\\\''/g")"; }

absolute() {
    case $1 in
    /*) printf %s "$1" ;;
    *) printf %s "$PWD/$1" ;;
    esac
}

default_bin_dir() {
    for dir in "$HOME/.local/bin" "$HOME/.cargo/bin" "$HOME/bin"; do
        case :$PATH: in *":$dir:"*) printf %s "$dir" && return ;; esac
    done
    printf %s "$HOME/.local/bin"
}

# Sets `built` to the path of a fresh release binary.
build() {
    [ -f "$source_dir/Cargo.toml" ] || stop 2 "There is no source to build in $source_dir" \
        "Run the install.sh of a checkout, or name a release archive with --from"
    cargo=$(command -v cargo) || cargo=${CARGO_HOME:-$HOME/.cargo}/bin/cargo
    [ -x "$cargo" ] || stop 3 "Building mergeseal needs Rust, and cargo was not found" \
        "Install Rust with rustup (https://rustup.rs), then run this again; or use --from"
    compiler=${CC:-cc}
    has "${compiler%% *}" || stop 3 "Building mergeseal needs a C compiler, and $compiler was not found" \
        "Install build-essential (Debian, Ubuntu) or gcc (Fedora), or run xcode-select --install (macOS)"

    set -- rustc --release --locked --bin mergeseal
    # The hook starts before every tool call, and static linking halves its start-up.
    if getconf GNU_LIBC_VERSION >/dev/null 2>&1 && [ -f "$($compiler -print-file-name=libc.a)" ]; then
        set -- "$@" -- -C target-feature=+crt-static -C relocation-model=static
    fi
    build_dir=$(absolute "${CARGO_TARGET_DIR:-$source_dir/target}")
    echo "Building mergeseal. The first build takes a few minutes." >&2
    (cd "$source_dir" && CARGO_TARGET_DIR=$build_dir "$cargo" "$@") ||
        stop 3 "The build failed" "If cargo asks for a newer Rust above, run: rustup update stable"
    built=$build_dir/${CARGO_BUILD_TARGET:+$CARGO_BUILD_TARGET/}release/mergeseal
}

# Usage: fetch FILE_OR_URL DESTINATION
fetch() {
    case $1 in
    https://*) curl --fail --silent --show-error --globoff --location --proto-redir =https --output "$2" "$1" ;;
    http://*) curl --fail --silent --show-error --globoff --location --output "$2" "$1" ;;
    *) cat -- "${1#file://}" >"$2" ;;
    esac
}

# Prints the checksum that the list on standard input gives for the file called $1.
listed_for() {
    tr -d '\r' | NAME=$1 LC_ALL=C awk '
        { sub(/^[^0-9a-fA-F]+/, ""); name = $0; sub(/^[^ ]+ [ *]?(\.\/)?/, "", name) }
        name == ENVIRON["NAME"] { print $1; exit }'
}

# Sets `built` to the binary from the release archive. Nothing is unpacked until its checksum holds.
unpack() {
    case $from in http://* | https://*)
        has curl || stop 3 "Downloading needs curl, which was not found" \
            "Download the archive and SHA256SUMS into one directory, and give the archive to --from"
        ;;
    esac
    scratch=$(mktemp -d)
    archive=$scratch/archive
    fetch "$from" "$archive" || stop 3 "$from could not be read whole" "Nothing was changed. Check it, and run this again"

    if [ -z "$sha256" ]; then
        case $from in http*://*) path=${from%%\?*} ;; *) path=$from ;; esac
        name=${path##*/}
        sums=${path%"$name"}SHA256SUMS
        fetch "$sums" "$scratch/sums" || stop 3 "$sums could not be read, so the archive cannot be checked" \
            "Put the release's SHA256SUMS beside the archive, or give its checksum with --sha256"
        sha256=$(listed_for "$name" <"$scratch/sums")
        [ -n "$sha256" ] || stop 3 "$sums does not list $name" \
            "Keep the archive's own name, or give its checksum with --sha256"
    fi
    if has sha256sum; then actual=$(sha256sum <"$archive"); else actual=$(shasum -a 256 <"$archive"); fi
    [ "${actual%% *}" = "$(printf %s "$sha256" | tr A-F a-f)" ] ||
        stop 3 "The SHA-256 of $from is ${actual%% *}, not $sha256" "Nothing was changed. Download it again"

    mkdir "$scratch/release"
    built=$scratch/release/mergeseal
    if ! tar -xzf "$archive" -C "$scratch/release" --strip-components 1 || [ ! -f "$built" ]; then
        stop 3 "$from is not a .tar.gz release of mergeseal" "On Windows, unpack the .zip and put mergeseal.exe on your Path"
    fi
    "$built" --version >/dev/null || stop 3 "The binary in $from does not run here" \
        "Take the archive for $(uname -sm). If this is it, set TMPDIR to where programs may run"
}

obtain() { if [ -n "$from" ]; then unpack; else build; fi; }

# Replaces the binary in one step, since an agent may be calling it at this moment.
place() {
    staged=$bin_dir/.mergeseal.$$
    {
        mkdir -p "$bin_dir" &&
            if [ "$mode" = link ]; then ln -s "$built" "$staged"; else cp "$built" "$staged"; fi &&
            mv -f "$staged" "$binary"
    } || stop 3 "$binary could not be written" "Free some space, or name another directory with --bin-dir"
    echo "Installed $binary"
}

login_shell_finds_it() {
    found=$("${SHELL:-/bin/sh}" -lc 'command -v mergeseal' </dev/null 2>/dev/null | tail -n 1)
    cmp -s "$found" "$binary"
}

# Cursor runs hooks in a login shell. With the argument `edit`, the profile gets the line it lacks.
reach_login_shell() {
    if login_shell_finds_it; then return; fi
    profile=$HOME/.profile
    line="export PATH=$(quoted "$bin_dir"):\"\$PATH\""
    case ${SHELL-} in
    */zsh) profile=${ZDOTDIR:-$HOME}/.zprofile ;;
    */fish) profile=${XDG_CONFIG_HOME:-$HOME/.config}/fish/config.fish line="fish_add_path -g $(quoted "$bin_dir")" ;;
    */bash) for name in .bash_login .bash_profile; do [ ! -f "$HOME/$name" ] || profile=$HOME/$name; done ;;
    esac
    if [ "${1-}" = edit ] && ! grep -qsF "$line" "$profile" &&
        printf '\n%s # added for mergeseal\n' "$line" >>"$profile"; then
        printf 'Added to %s: %s\n' "$profile" "$line"
        if login_shell_finds_it; then return; fi
    fi
    printf 'A login shell does not find this mergeseal yet. Add this line to %s:\n    %s\n' "$profile" "$line"
}

source_dir=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd)
verb=install mode=copy bin_dir='' binary_only='' knows_risk='' dry_run='' needed_verb=''
from='' sha256='' scratch='' staged=''
trap '[ -z "$scratch$staged" ] || rm -rf ${scratch:+"$scratch"} ${staged:+"$staged"}' EXIT
trap 'exit 3' HUP INT TERM

# Takes our own options out of the arguments, and leaves those for mergeseal.
set -- "$@" --end-of-options
while option=$1 && shift && [ "$option" != --end-of-options ]; do
    case $option in
    --*=*) set -- "${option%%=*}" "${option#*=}" "$@" ;;
    --project | --target | --host | --ci | --bin-dir | --from | --sha256)
        case $1 in '' | --*) misuse "$option needs a value" ;; esac
        value=$1 && shift
        [ "$option" != --project ] || [ -d "$value" ] || misuse "There is no directory $value"
        case $option in
        --bin-dir) bin_dir=$(absolute "$value") ;;
        --from) from=$value ;;
        --sha256) sha256=$value ;;
        *) set -- "$@" "$option" "$value" ;;
        esac
        ;;
    --gate-only | --workflows | --mcp | --cloud | --ci-review | --everywhere | --no-allow | --allow) needed_verb=install && set -- "$@" "$option" ;;
    --security | --live | --edit) needed_verb=doctor && set -- "$@" "$option" ;;
    --purge | --clone-only) needed_verb=uninstall && set -- "$@" "$option" ;;
    --dry-run) dry_run=yes && set -- "$@" "$option" ;;
    --uninstall | --doctor)
        [ "$verb" = install ] || misuse "Give only one of --uninstall and --doctor"
        verb=${option#--}
        ;;
    --copy | --link) mode=${option#--} ;;
    --i-know-symlink-risk) knows_risk=yes ;;
    --binary-only) binary_only=yes ;;
    -h | --help) usage && exit ;;
    *) misuse "Unknown option $option" ;;
    esac
done

[ "${needed_verb:-$verb}" = "$verb" ] || misuse "An option of \`mergeseal $needed_verb\` was given for $verb"
[ -z "$sha256" ] || [ -n "$from" ] || misuse "--sha256 needs --from"
[ -z "$from" ] || [ "$mode" = copy ] || misuse "--link needs a build to link to, and --from makes none"
case $from in http://*)
    # Whoever could change the archive on its way could change the list beside it too.
    [ -n "$sha256" ] || printf %s "$from" | grep -Eq '^http://(127\.0\.0\.1|localhost|\[::1\])(:[0-9]+)?/' ||
        stop 2 "$from is not encrypted, so its SHA256SUMS proves nothing" "Use https://, or add --sha256"
    ;;
esac
[ "$mode" = copy ] || [ -n "$knows_risk" ] ||
    stop 2 "With --link, whoever can write to this checkout controls the gate, and \`cargo clean\` removes it" \
        "To accept that, add --i-know-symlink-risk"
[ -z "$bin_dir" ] || [ $# -gt 0 ] || binary_only=yes
bin_dir=${bin_dir:-$(default_bin_dir)}
binary=$bin_dir/mergeseal

if [ "$verb" != install ]; then
    [ -x "$binary" ] || binary=$(command -v mergeseal) || {
        obtain
        binary=$built
    }
    "$binary" "$verb" "$@"
    [ "$verb" = doctor ] || echo "The binary stays, since other repositories may call it. Once none does: rm $(quoted "$binary")"
    exit
fi

obtain
if [ -n "$dry_run" ]; then
    echo "Would install $binary"
    "$built" install "$@"
    exit
fi
place
if [ -n "$binary_only" ]; then
    reach_login_shell
else
    reach_login_shell edit
    "$binary" install "$@"
fi
