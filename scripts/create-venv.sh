#!/bin/sh
# Create the virtual environment DIR with the Python version in .python-version.
#
#   scripts/create-venv.sh DIR
#
# The interpreter is $PYTHON, or else the first of pythonX.Y, python3 and python that has that
# version. If none has it, uv is installed into a temporary environment to locate or download one.
set -eu

[ $# = 1 ] || { echo "usage: $0 DIR" >&2; exit 2; }
venv=$1
version=$(cat "$(dirname "$0")/../.python-version")

has_version() {
    [ "$("$1" -c 'import sys; print("%d.%d" % sys.version_info[:2])' 2>/dev/null)" = "$version" ]
}

# Print the path of an interpreter of the required version. All other output goes to stderr.
find_interpreter() {
    for candidate in "python$version" python3 python; do
        if has_version "$candidate"; then
            command -v "$candidate"
            return
        fi
    done
    echo "Python $version is not on PATH. Using uv to locate or download it." >&2
    uv=uv
    if ! uv --version >/dev/null 2>&1; then
        bootstrap=$(mktemp -d)
        trap 'rm -rf "$bootstrap"' EXIT
        # pyenv's python3 fails in a directory whose .python-version is not installed.
        (cd "$bootstrap" && python3 -m venv . && bin/pip install --quiet uv) >&2 || return
        uv=$bootstrap/bin/uv
    fi
    "$uv" python find --system "$version" 2>/dev/null && return
    "$uv" python install --no-bin "$version" >&2 && "$uv" python find --system "$version"
}

if has_version "$venv/bin/python" && [ -x "$venv/bin/pip" ]; then
    exit 0
fi
if [ -n "${PYTHON:-}" ] && ! has_version "$PYTHON"; then
    echo "PYTHON=$PYTHON is not Python $version, which stancemap requires." >&2
    exit 1
fi
if [ -e "$venv" ] && [ ! -f "$venv/pyvenv.cfg" ]; then
    echo "$venv exists and is not a virtual environment. Move it, then run make again." >&2
    exit 1
fi
interpreter=${PYTHON:-$(find_interpreter)} || {
    echo "stancemap requires Python $version, because onnxruntime has no build for a later version," \
        "and it could not be found or downloaded. Install it (https://www.python.org/downloads/)," \
        "then run make again; if it is not on PATH, pass PYTHON=/path/to/python$version." >&2
    exit 1
}
"$interpreter" -m venv --clear "$venv"
