name: Bundles

on:
  workflow_dispatch:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  bundle:
    strategy:
      fail-fast: false
      matrix:
        # A Linux bundle needs a C library at least as new as the one that it was built with.
        system: [ubuntu-22.04, windows-latest, macos-latest]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Install the libraries that Qt needs, and a display
        if: runner.os == 'Linux'
        run: scripts/setup dev
      - name: Build
        run: python packaging/build.py
      - name: Check
        run: ${{ runner.os == 'Linux' && 'xvfb-run -a' || '' }} python packaging/check_bundle.py dist/prognet-*
      - uses: actions/upload-artifact@v4
        with:
          name: prognet-${{ runner.os }}
          path: dist/prognet-*
          compression-level: 0
          if-no-files-found: error
