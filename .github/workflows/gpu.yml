name: CIFAR on a GPU

on:
  workflow_dispatch:
    inputs:
      runs:
        description: Which runs, as for pytest -k (empty for all 24)
      data:
        description: A folder on the runner with the CIFAR files (empty to download them)

permissions:
  contents: read

jobs:
  train:
    runs-on: [self-hosted, gpu]
    timeout-minutes: 1440
    env:
      RUNS: ${{ inputs.runs }}
      DATA: ${{ inputs.data }}
    steps:
      - uses: actions/checkout@v4
        with:
          # Checkpoints stay, so that a job that was cut off resumes.
          clean: false
      - run: python3 -m venv .venv && .venv/bin/pip install --editable '.[torch]'
      - name: Fail without CUDA, where the tests would only skip
        run: .venv/bin/python -c 'import torch; torch.zeros(1, device="cuda")'
      - run: .venv/bin/pytest -m gpu -k "$RUNS" ${DATA:+"--riskbounds-cifar-data=$DATA"} --junitxml=junit/gpu.xml
      - name: Draw the figures
        if: ${{ !cancelled() }}
        run: .venv/bin/riskbounds report && cat .riskbounds/README.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: cifar
          include-hidden-files: true
          path: |
            .riskbounds
            !.riskbounds/checkpoints
            junit
