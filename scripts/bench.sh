#!/usr/bin/env bash
# Benchmarks wasm-ahd beside llm4ad, which it installs from PyPI. Arguments select tasks by name. Needs Python 3.10
# to 3.12.
set -euo pipefail
cd "$(dirname "$0")/.."

venv=${CARGO_TARGET_DIR:-$PWD/target}/llm4ad
python3 -m venv "$venv"
# Its tasks need few of its dependencies, and not torch.
"$venv/bin/pip" install --quiet --no-deps llm4ad==1.11
"$venv/bin/pip" install --quiet --no-warn-conflicts 'numpy<2' gym matplotlib numba pandas scipy sympy
LLM4AD_PYTHON=$venv/bin/python cargo bench --bench peer -- "$@"
