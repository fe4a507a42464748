name: Tests
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
jobs:
  tests:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip
      # Without CI set, the tests that need the development corpora skip.
      - run: env -u CI make test
  leaderboard:
    runs-on: ubuntu-latest
    env:
      CZBENCH_CACHE: /tmp/czbench
      CZBENCH_DATA: /tmp/czbench
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip
      - run: pip install -c constraints.txt '.[dev]'
      - run: czbench data fetch facebook
      - run: pytest tests/test_leaderboard.py
  regression:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip
      - run: pip install -c constraints.txt tox
      - run: tox -e regression -- --markdown "$GITHUB_STEP_SUMMARY"
