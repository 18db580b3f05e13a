# Helm 4 runs this on `plugin install` and `plugin update`, and undoes nothing if it fails.
# So each run makes a new virtual environment, and the link `bin` leads there once it works.
# They stand beside the plugin's folder, as an update first runs `git clean` inside it.
set -eu
home="$HELM_PLUGIN_DIR.venvs"

find_python() {
    for python in python3 $(seq -f 'python3.%g' 20 -1 11); do
        if "$python" -c 'import sys, ensurepip; sys.exit(sys.version_info < (3, 11))' 2>/dev/null
        then
            echo "$python"
            return
        fi
    done
    echo "postrender needs Python 3.11 or later, with its venv module, as python3 or python3.N." >&2
    echo "Install one. If this was an install, then run: helm plugin uninstall postrender" >&2
    return 1
}

python=$(find_python)
mkdir -p "$home"
new=$(mktemp -d "$home/env.XXXXXX")
trap 'rm -rf "$new"' EXIT
chmod 755 "$new"
"$python" -m venv "$new"
"$new/bin/python" -m pip install --quiet --disable-pip-version-check "$HELM_PLUGIN_DIR"
"$new/bin/python" -I -c 'import postrender.api'
trap - EXIT

ln -sfn "${new##*/}/bin" "$home/bin"
for old in "$home"/env.*; do
    [ "$old" = "$new" ] || rm -rf "$old"
done
