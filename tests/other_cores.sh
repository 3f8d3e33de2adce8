#!/usr/bin/env bash
# Runs the sanity tests and pytest on the oldest and the newest supported ansible-core, where their Python is found.
set -euo pipefail
summary=()

find_python() {
    for version in "$@"; do
        for python in "python$version" "${PYENV_ROOT:-$HOME/.pyenv}/versions/$version".*/bin/python; do
            "$python" -c 'import venv' 2>/dev/null && echo "$python" && return
        done
    done
    return 1
}

try_core() {
    local name=$1 requirement=$2 python venv=$FABRIC_CACHE/venv-$1
    shift 2
    if ! python=$(find_python "$@"); then
        summary+=("$name ansible-core: NOT RUN, since there is no Python $*")
        return
    fi
    "$python" -m venv "$venv"
    "$venv/bin/pip" install --quiet --upgrade "$requirement" ansible-runner netaddr pytest pytest-xdist hypothesis
    PATH=$venv/bin:$PATH tests/sanity.sh | tee "$venv/sanity.log"
    PATH=$venv/bin:$PATH pytest --quiet --numprocesses=2 --ignore=tests/controller/test_packaging.py
    summary+=("$name ansible-core: passed on $("$venv/bin/ansible" --version | sed -n 1p), $("$venv/bin/python" --version)")
    mapfile -t -O ${#summary[@]} summary < <(grep 'NOT RUN' "$venv/sanity.log")
}

try_core oldest 'ansible-core~=2.16.0' 3.10 3.11 3.12
try_core newest ansible-core 3.14 3.13

# It pins its own ansible-lint.
python3 -m venv "$FABRIC_CACHE/venv-importer"
"$FABRIC_CACHE/venv-importer/bin/pip" install --quiet galaxy-importer
GALAXY_IMPORTER_PYTHON=$FABRIC_CACHE/venv-importer/bin/python pytest --quiet tests/controller/test_packaging.py -k importer
printf '%s\n' "${summary[@]}"
