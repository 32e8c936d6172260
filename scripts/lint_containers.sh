#!/usr/bin/env bash
# Lints the Dockerfile and the compose file, without a Docker engine. Needs npm and micromamba.
set -euo pipefail
cd "$(dirname "$0")/.."
tools=$(mktemp -d)
trap 'rm -rf "$tools"' EXIT

npm install --silent --ignore-scripts --prefix "$tools/npm" dockerfile-utils@0.16
findings=$("$tools/npm/node_modules/.bin/dockerfile-utils" lint Dockerfile) ||
    findings+=$'\n'"The linter failed."
if [[ -n $findings ]]; then # It exits with 0 on warnings.
    echo "$findings" >&2
    exit 1
fi

micromamba create --yes --quiet --prefix "$tools/conda" --channel conda-forge 'docker-compose>=5,<6'
ARCHIVES=. WARCDEX_ES_PASSWORD=unused "$tools/conda/bin/docker-compose" --profile command config --quiet
