# Copy this to .github/workflows/claims.yml. It checks the claims in your folder claims/ on each push.
# Set the repository variable RISKBOUNDS_SOURCE to git+ followed by the address of a clone of riskbounds.
name: Claims

on: [push, pull_request]

permissions:
  contents: read

jobs:
  verify:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: pip install "riskbounds @ $SOURCE"
        env:
          SOURCE: ${{ vars.RISKBOUNDS_SOURCE }}
      - run: riskbounds verify claims --report report
      - if: ${{ !cancelled() }}
        run: cat report/README.md >> "$GITHUB_STEP_SUMMARY"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: report
          path: report
