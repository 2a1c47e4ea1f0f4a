#!/usr/bin/env bash
# Installs real Triton, MinIO and PostgreSQL under .tools, with no container engine. Linux on x86-64.
set -euo pipefail
cd "$(dirname "$0")/../.."
command -v micromamba >/dev/null || {
  echo "micromamba is needed to install MinIO and PostgreSQL: https://mamba.readthedocs.io" >&2
  exit 1
}
rm -rf .tools
# Triton's Python backend is linked to a shared Python 3.11, which the host may not have.
micromamba create --quiet --yes --prefix "$PWD/.tools/env" --override-channels --channel conda-forge \
  python=3.11 pip minio-server postgresql grpcurl

# With numpy 2 beside it, this Triton loads models and answers with empty tensors.
.tools/env/bin/python -m pip install --quiet 'numpy<2' "$(grep -o '^openvino==[^ ]*' requirements.lock)"
.tools/env/bin/python -m pip install --quiet --no-deps --target .tools/triton nvidia-pytriton==0.7.0
server=.tools/triton/pytriton/tritonserver
cp "$server/python_backend_stubs/3.11/triton_python_backend_stub" "$server/backends/python/"
