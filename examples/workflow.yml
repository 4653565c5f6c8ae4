# Copy this to .github/workflows/claims.yml. It checks the claims in your folder claims/ on each push.
name: Claims

on: [push, pull_request]

permissions:
  contents: read

env:
  # EDIT THIS LINE: the https address of a git repository of riskbounds. End it with @ and a commit, to pin that.
  RISKBOUNDS_REPOSITORY: EDIT-ME

jobs:
  verify:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          # Not 3.15, for which cvxpy's solvers have no build yet.
          python-version: "3.14"
      - name: Install riskbounds
        run: |
          if [ "$RISKBOUNDS_REPOSITORY" = EDIT-ME ]; then
            echo "::error::Set RISKBOUNDS_REPOSITORY, at the top of this workflow, to the address of riskbounds."
            exit 1
          fi
          pip install "riskbounds @ git+$RISKBOUNDS_REPOSITORY"
      - run: riskbounds verify claims --report report
      - if: ${{ !cancelled() && hashFiles('report/README.md') != '' }}
        run: cat report/README.md >> "$GITHUB_STEP_SUMMARY"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: report
          path: report
