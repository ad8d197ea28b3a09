#!/usr/bin/env bash
# Install a wheel, and then the last commit by its git URL, outside the checkout, and run the main job from each.
# It uses the uv that scripts/test.sh installs.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
uv="$root/.venv/bin/uv"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

"$uv" build --quiet --wheel --out-dir dist "$root"
for source in dist/*.whl "git+file://$root"; do
    rm -rf env curve.png
    "$uv" venv --quiet --python "$root/.venv/bin/python" env
    "$uv" pip install --quiet --python env "$source"
    env/bin/lyrae predict --mass 0.65 --logl 1.70 --teff 6600 --z 0.001 --bands V,I --plot curve.png
    test -s curve.png
done

# The base install lacks the extras, and says in one line how to get each.
hint() {
    status=0
    env/bin/lyrae "${@:2}" 2>message || status=$?
    [ "$status" = 2 ] && tail -n 1 message | grep -F "pip install \".[$1]\""
}
hint web serve
hint train train "$root/grids/validation" -o mine.npz
hint dask grid mine --dask tcp://127.0.0.1:1
