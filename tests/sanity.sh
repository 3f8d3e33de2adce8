#!/usr/bin/env bash
# Runs ansible-test sanity with the ansible-core on PATH, fetching from the package index and nowhere else.
set -euo pipefail
python=$(dirname "$(command -v ansible-test)")/python
library=$("$python" -c 'import ansible_test; print(ansible_test.__path__[0])')
export XDG_CONFIG_HOME=${XDG_CONFIG_HOME:-$HOME/.config} XDG_CACHE_HOME=${XDG_CACHE_HOME:-$HOME/.cache}
export HOME=$FABRIC_CACHE/ansible-test
unset PYTHONPATH

# ansible-test would download get-pip.py from its own server, unless it finds a script here that installs pip.
mkdir -p "$HOME/.ansible/test/cache"
for version in $(grep -ohP "pip='\K[0-9.]+" "$library/_internal/python_requirements.py" | tr . _); do
    cat >"$HOME/.ansible/test/cache/get_pip_$version.py" <<END
import subprocess, sys
packages = [word for word in sys.argv[1:] if not word.startswith("-")]
sys.exit(subprocess.call(["$python", "-m", "pip", "--python", sys.executable, "install", "--quiet", *packages]))
END
done
skipped=()
for path in "$library"/_data/requirements/sanity.*.txt; do
    if grep -q :// "$path"; then
        name=$(basename "$path" .txt | cut -d. -f2)
        echo "sanity: $name is NOT RUN, since this ansible-core takes its requirements from outside the package index"
        skipped+=(--skip-test "$name")
    fi
done
PIP_QUIET=1 ansible-test sanity "${skipped[@]}" --python "$("$python" -c 'import sys; print(*sys.version_info[:2], sep=".")')" "$@"
