name: Thorough search

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  search:
    runs-on: ubuntu-latest
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version-file: .python-version
      - name: Search, with the run's id as a fresh seed
        run: >-
          make verify ARGS="--riskbounds-effort=thorough --riskbounds-seed=$GITHUB_RUN_ID
          --riskbounds-report=site --junitxml=site/junit.xml"
      - name: Write the job summary
        if: ${{ !cancelled() }}
        run: cat site/README.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: thorough-report
          path: site
