#!/bin/sh
# Builds mergeseal, puts it on PATH, and registers it with your coding agents.
set -eu

usage() {
    cat <<'END'
Usage: ./install.sh [OPTIONS]

Where to register the hook (default: your own settings, for repositories that opt in):
  --project DIR            In the repository that holds DIR
  --target DIR             In your own settings, with DIR in place of the home directory

The binary:
  --bin-dir DIR            Put it in DIR (default: ~/.local/bin), and stop there unless
                           another option asks for more
  --binary-only            Put it in place, and stop there
  --copy                   Copy it (the default)
  --link                   Link to the build instead; needs --i-know-symlink-risk

In place of installing:
  --uninstall [--purge]    Remove the entries and files; --purge deletes receipts too
  --doctor [--security]    Check the setup; also takes --live

Passed on to mergeseal: --host HOST, --gate-only, --mcp, --ci github, --everywhere, --dry-run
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
    cargo=$(command -v cargo) || cargo=${CARGO_HOME:-$HOME/.cargo}/bin/cargo
    [ -x "$cargo" ] || stop 3 "Building mergeseal needs Rust, and cargo was not found" \
        "Install Rust with rustup (https://rustup.rs), then run this again"
    compiler=${CC:-cc}
    has "${compiler%% *}" || stop 3 "Building mergeseal needs a C compiler, and $compiler was not found" \
        "Install build-essential (Debian, Ubuntu) or gcc (Fedora), or run xcode-select --install (macOS)"

    set -- rustc --release --locked --bin mergeseal
    # The hook starts before every tool call, and static linking halves its start-up.
    if getconf GNU_LIBC_VERSION >/dev/null 2>&1 && [ -f "$($compiler -print-file-name=libc.a)" ]; then
        set -- "$@" -- -C target-feature=+crt-static -C relocation-model=static
        # The layout needs the linker that rustup ships: GNU ld takes many minutes over it.
        lld_dir=$("${cargo%/*}/rustc" --print target-libdir 2>/dev/null || :)/../bin/gcc-ld
        [ ! -x "$lld_dir/ld.lld" ] ||
            set -- "$@" -C "link-args=-fuse-ld=lld -Tsrc/hook/layout.ld" -C "link-arg=-B$lld_dir"
    fi
    build_dir=$(absolute "${CARGO_TARGET_DIR:-$source_dir/target}")
    echo "Building mergeseal. The first build takes a few minutes." >&2
    (cd "$source_dir" && CARGO_TARGET_DIR=$build_dir "$cargo" "$@") ||
        stop 3 "The build failed" "If cargo asks for a newer Rust above, run: rustup update stable"
    built=$build_dir/${CARGO_BUILD_TARGET:+$CARGO_BUILD_TARGET/}release/mergeseal
}

# Replaces the binary in one step, since an agent may be calling it at this moment.
place() {
    staged=$bin_dir/.mergeseal.$$
    trap 'rm -f "$staged"' EXIT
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

# Takes our own options out of the arguments, and leaves those for mergeseal.
set -- "$@" --end-of-options
while option=$1 && shift && [ "$option" != --end-of-options ]; do
    case $option in
    --*=*) set -- "${option%%=*}" "${option#*=}" "$@" ;;
    --project | --target | --host | --ci | --bin-dir)
        case $1 in '' | --*) misuse "$option needs a value" ;; esac
        value=$1 && shift
        [ "$option" != --project ] || [ -d "$value" ] || misuse "There is no directory $value"
        if [ "$option" = --bin-dir ]; then bin_dir=$(absolute "$value"); else set -- "$@" "$option" "$value"; fi
        ;;
    --gate-only | --mcp | --everywhere) needed_verb=install && set -- "$@" "$option" ;;
    --security | --live) needed_verb=doctor && set -- "$@" "$option" ;;
    --purge) needed_verb=uninstall && set -- "$@" "$option" ;;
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
[ "$mode" = copy ] || [ -n "$knows_risk" ] ||
    stop 2 "With --link, whoever can write to this checkout controls the gate, and \`cargo clean\` removes it" \
        "To accept that, add --i-know-symlink-risk"
[ -z "$bin_dir" ] || [ $# -gt 0 ] || binary_only=yes
bin_dir=${bin_dir:-$(default_bin_dir)}
binary=$bin_dir/mergeseal

if [ "$verb" != install ]; then
    [ -x "$binary" ] || binary=$(command -v mergeseal) || { build && binary=$built; }
    "$binary" "$verb" "$@"
    [ "$verb" = doctor ] || echo "The binary stays, since other repositories may call it. Once none does: rm $(quoted "$binary")"
    exit
fi

build
if [ -n "$dry_run" ]; then
    echo "Would install $binary"
    exec "$built" install "$@"
fi
place
if [ -n "$binary_only" ]; then
    reach_login_shell
else
    reach_login_shell edit
    "$binary" install "$@"
fi
