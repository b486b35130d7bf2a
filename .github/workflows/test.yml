name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    name: ${{ matrix.stage }}
    runs-on: ubuntu-latest
    timeout-minutes: 25
    strategy:
      fail-fast: false
      matrix:
        stage: [lint, unit, e2e]
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # a test builds an earlier release
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: actions/setup-java@v5
        with:
          distribution: temurin
          java-version: "17"
      - if: matrix.stage == 'e2e'
        run: sudo apt-get update && sudo apt-get install --yes --no-install-recommends spin
      - run: .ci/run ${{ matrix.stage }}
