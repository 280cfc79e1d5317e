# Copy this to .github/workflows/. It expects gcm's sources in third_party/gcm and a ./bench to run.
name: stalls
on: pull_request
permissions:
  contents: read

jobs:
  stalls:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.base_ref }}
          path: base

      - name: Install gcm
        run: |
          make -C third_party/gcm install-packages all
          sudo make -C third_party/gcm install
          sudo sysctl kernel.perf_event_paranoid=2

      - name: Hold the pause budget
        run: gcm run pause why --budget 'pause.p99 < 50ms' -o budgets.xml -- ./bench

      # The two take turns, so that a slow spell of the runner hits both.
      - name: Compare with the base branch
        run: |
          mkdir before after
          for run in $(seq 10); do
            gcm stat -o "before/$run.json" -- base/bench
            gcm stat -o "after/$run.json" -- ./bench
          done
          gcm compare --each before after --format markdown >> "$GITHUB_STEP_SUMMARY"

      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: budgets
          path: budgets.xml
