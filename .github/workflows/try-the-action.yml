# Runs this repository's action on a simulated model that is biased, and expects it to fail.
name: Try the action
on: workflow_dispatch
permissions:
  contents: read
jobs:
  biased:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - id: askew
        uses: ./
        continue-on-error: true
        with:
          model: sim:biased
          studies: decisions
      - name: Check that the gate failed the step
        run: |
          test "$RESULT" = fail
          test "$OUTCOME" = failure
        env:
          RESULT: ${{ steps.askew.outputs.result }}
          OUTCOME: ${{ steps.askew.outcome }}
