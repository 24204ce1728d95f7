# Sourced by the scripts beside it: finds the checkout, and provides the tools that they share.
set -euo pipefail
root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
work=$root/build/windows

# Install these Debian packages, or say how to.
need_packages() {
    dpkg -s "$@" >/dev/null 2>&1 && return
    [[ $EUID == 0 ]] || { echo "First run: sudo apt-get install $*" >&2; exit 2; }
    apt-get update -qq
    apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}

# Run a module of installer/. The bytecode that we ship must come from the version of Python that we ship.
run_module() {
    local tools=$work/tools lock=$root/installer/locks/tools.txt
    if ! cmp -s "$lock" "$tools/tools.txt"; then
        command -v micromamba >/dev/null || { echo "First put micromamba on the PATH." >&2; exit 2; }
        rm -rf "$tools"
        micromamba create --yes --quiet --prefix "$tools" --override-channels -c conda-forge \
            "python=$(grep -oP '^python==\K\d+\.\d+' "$root/installer/locks/python.txt")" pip
        "$tools/bin/python" -m pip install -q --root-user-action ignore --require-hashes -r "$lock"
        cp "$lock" "$tools/tools.txt"
    fi
    PYTHONPATH=$root:$root/core "$tools/bin/python" -P -m "installer.$1" "${@:2}"
}
