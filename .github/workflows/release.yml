# Builds a binary for each platform from a version tag, into a draft release.
name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      matrix:
        include:
          - { target: x86_64-unknown-linux-musl, os: ubuntu-24.04 }
          - { target: aarch64-unknown-linux-musl, os: ubuntu-24.04-arm }
          - { target: x86_64-apple-darwin, os: macos-15 }
          - { target: aarch64-apple-darwin, os: macos-15 }
          - { target: x86_64-pc-windows-msvc, os: windows-2025 }
          - { target: aarch64-pc-windows-msvc, os: windows-11-arm }
    runs-on: ${{ matrix.os }}
    env:
      TARGET: ${{ matrix.target }}
      CARGO_BUILD_TARGET: ${{ matrix.target }}
      RUSTUP_TOOLCHAIN: stable
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false

      - name: Check that the tag is the crate's version
        run: grep -x "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml

      - name: Install musl
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install --yes musl-tools
          echo "CC_${TARGET//-/_}=musl-gcc" >> "$GITHUB_ENV"

      - name: Build
        run: |
          rustup toolchain install stable --profile minimal --target "$TARGET" --no-self-update
          if [ "$RUNNER_OS" = Windows ]; then
            cargo build --release --locked
            echo "PROGRAM=target/$TARGET/release/mergeseal.exe" >> "$GITHUB_ENV"
          else
            # So that a release is compiled and linked just as a user's own build is.
            ./install.sh --bin-dir built
            echo "PROGRAM=built/mergeseal" >> "$GITHUB_ENV"
          fi

      - name: Package with completions and man pages
        run: .github/package.sh archive dist "$PROGRAM" "$GITHUB_REF_NAME" "$TARGET"

      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: ${{ matrix.target }}
          path: dist

  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      actions: read
      contents: write
    env:
      GH_TOKEN: ${{ github.token }}
      GH_REPO: ${{ github.repository }}
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false

      - name: Make the draft, with checksums
        run: |
          gh run download "$GITHUB_RUN_ID" --dir artifacts
          mkdir dist
          mv artifacts/*/* dist
          .github/package.sh finish dist
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes dist/*
