# Runs every check on Linux, and sees that the other systems still build and answer.
name: ci

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-latest
    # Ubuntu has its browsers only as snaps, and the tests need Debian's packages.
    container:
      image: rust:bookworm
      options: --cap-add PERFMON --cap-add SYS_PTRACE --init
    steps:
      - uses: actions/checkout@v6
      - run: git config --global --add safe.directory '*'
      - run: rustup component add clippy rustfmt
      - run: .ci/run

  others:
    strategy:
      matrix:
        os: [macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v6
      - run: cargo run --locked -- examples/jvm/recording
