# Runs `cargo test` on the three systems. The suites with real clients and faults are in .ci/run.
name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: test-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    env:
      RUSTUP_TOOLCHAIN: stable
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false

      - run: rustup toolchain install stable --profile minimal --no-self-update

      # The end-to-end suite is written in shell, so on Windows these are the unit tests alone.
      - run: cargo test --locked --no-fail-fast

      # Install ends by having a merge refused through PowerShell, as Cursor would start the hook.
      - name: Turn the gate on in a scratch repository
        if: runner.os == 'Windows'
        run: |
          cargo build --locked
          export PATH="$PWD/target/debug:$PATH"
          git init "$RUNNER_TEMP/app"
          cd "$RUNNER_TEMP/app"
          git -c user.name=CI -c user.email=ci@example.com commit --allow-empty --message Start
          git clone --bare . ../app.git
          git remote add origin ../app.git
          git fetch origin
          git remote set-head origin --auto
          # No reviewer is installed here, which install may report as a failure.
          mergeseal install --project . --gate-only | tee ../said || true
          grep 'mergeseal refused' ../said
          if grep 'cannot run the hook' ../said; then exit 1; fi
