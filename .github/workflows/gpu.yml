name: CIFAR on a GPU

on:
  workflow_dispatch:
    inputs:
      runs:
        description: Which runs, as for pytest -k (empty for all 24)
      data:
        description: A folder on the runner with the CIFAR files (empty to download them, which needs pooch)

permissions:
  contents: read

jobs:
  # The runner's own python3, 3.12 or later, needs torch, NumPy and pytest. Nothing is installed there.
  train:
    runs-on: [self-hosted, gpu]
    timeout-minutes: 1440
    env:
      RUNS: ${{ inputs.runs }}
      DATA: ${{ inputs.data }}
    steps:
      - uses: actions/checkout@v7
        with:
          # Checkpoints stay, so that a job that was cut off resumes.
          clean: false
      - name: Find Python, from outside the checkout, where pyenv does not read .python-version
        working-directory: ${{ runner.temp }}
        run: python3 -c 'import sys; print(f"HOST_PYTHON={sys.executable}")' >> "$GITHUB_ENV"
      - name: Fail without CUDA, where the tests would only skip
        run: |
          "$HOST_PYTHON" -c 'import torch; torch.zeros(1, device="cuda")'
      - name: Train
        run: |
          "$HOST_PYTHON" -m pytest -m gpu -k "$RUNS" ${DATA:+"--riskbounds-cifar-data=$DATA"} --junitxml=junit/gpu.xml
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: cifar-records
          include-hidden-files: true
          path: |
            .riskbounds
            !.riskbounds/checkpoints
            junit

  draw:
    if: ${{ !cancelled() }}
    needs: train
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version-file: .python-version
      - uses: actions/download-artifact@v8
        with:
          name: cifar-records
      - run: make install
      - run: .venv/bin/riskbounds report && cat .riskbounds/README.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v7
        with:
          name: cifar
          include-hidden-files: true
          path: .riskbounds
