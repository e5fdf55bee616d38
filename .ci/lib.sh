# Shared by the scripts beside this file.

has() { command -v "$1" >/dev/null 2>&1; }

# Never stops to ask for a password.
as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else has sudo && sudo -n "$@"; fi
}

apt_install() {
    has apt-get && as_root apt-get update -qq &&
        as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@"
}

# from_conda_forge PREFIX PACKAGE..., with $root set to the checkout. An installed conda comes first, for its mirrors.
from_conda_forge() {
    for conda in micromamba mamba conda; do
        has $conda && $conda create --yes --quiet --override-channels -c conda-forge --prefix "$@" && return
    done
    "$root/.venv/bin/uv" run --quiet --no-project --with py-rattler==0.30.2 "$root/.ci/conda_env.py" "$@"
}
