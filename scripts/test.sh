#!/usr/bin/env bash
# Set up .venv with everything the tests need, and run them. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/.."
python3 -m venv .venv
.venv/bin/pip install --quiet uv
.venv/bin/uv pip install --quiet --python .venv --editable '.[test]'
OPENBLAS_NUM_THREADS=1 .venv/bin/pytest --numprocesses auto --dist loadfile "$@"
