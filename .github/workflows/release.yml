# Builds the binaries for a tag such as v0.1.0, and attaches them to its release.
name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
          # The oldest runner, so that the binary needs no recent C library.
          - { os: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { os: macos-latest, target: aarch64-apple-darwin }
          - { os: macos-latest, target: x86_64-apple-darwin }
          - { os: windows-latest, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v6
      - run: rustup target add "$TARGET"
      - run: cargo build --release --locked --package jitlens --target "$TARGET"
      - name: Run the main job, and pack
        run: |
          name="jitlens-$GITHUB_REF_NAME-$TARGET"
          binary="target/$TARGET/release/jitlens"
          if [[ $RUNNER_OS == Windows ]]; then binary+=.exe; fi
          "$binary" examples/orders.folded
          mkdir -p dist "$name/man" "$name/completions"
          cp -r "$binary" README.md LICENSE-* contrib docs "$name"
          "$binary" man -o "$name/man"
          for shell in bash zsh fish powershell; do
            "$binary" completions "$shell" -o "$name/completions/jitlens.$shell"
          done
          if [[ $RUNNER_OS == Windows ]]; then
            7z a "dist/$name.zip" "$name"
          else
            tar -czf "dist/$name.tar.gz" "$name"
          fi
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.target }}
          path: dist

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          merge-multiple: true
      - run: sha256sum jitlens-* > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes jitlens-* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
