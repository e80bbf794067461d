# shellcheck shell=bash
# Set-up that the scripts share. Source it; it moves to the project's root.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
PATH="$PATH:$HOME/.cargo/bin"

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

# install_packages PACKAGE...: installs Debian packages.
install_packages() {
    if ! command -v apt-get >/dev/null; then
        echo "error: install these with your package manager, then try again: $*" >&2
        exit 1
    fi
    echo "installing: $*" >&2
    as_root apt-get update -qq >&2
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends --no-remove "$@" >&2
}

# need COMMAND:PACKAGE...: installs the package of each command that is missing.
need() {
    local pair missing=()
    for pair in "$@"; do
        command -v "${pair%%:*}" >/dev/null || missing+=("${pair#*:}")
    done
    [ ${#missing[@]} = 0 ] || install_packages "${missing[@]}"
}

# SQLite is compiled in, so building takes a C compiler as well as Rust.
need_build_tools() {
    if ! command -v cargo >/dev/null; then
        echo "error: idwell is built with Rust; install it from https://rustup.rs and try again" >&2
        exit 1
    fi
    need cc:build-essential
}

# need_server COMMAND PACKAGE SERVICE: installs a server that is missing. The tests start their own copies, so the
# service that a new package brings is turned off.
need_server() {
    local programs=(/usr/lib/postgresql/*/bin/"$1" /usr/sbin/"$1") program
    for program in "$1" "${programs[@]}"; do
        ! command -v "$program" >/dev/null || return 0
    done
    install_packages "$2"
    if [ -d /run/systemd/system ]; then
        as_root systemctl disable --now "$3" >&2
    elif [ -x "/etc/init.d/$3" ]; then
        as_root "/etc/init.d/$3" stop >&2 || true
    fi
}

# What the tests' scratch servers and false clocks run on.
need_test_tools() {
    need faketime:faketime pgrep:procps etcdctl:etcd-client
    need_server initdb postgresql postgresql
    need_server pgbouncer pgbouncer pgbouncer
    need_server etcd etcd-server etcd
    need_server mariadbd mariadb-server mariadb
}

# Adds conda-forge's newest PostgreSQL to those that the SQL function is tested on, unless the caller has named some.
# It goes outside the checkout, since root's servers run as a user who may not be able to read that.
need_newest_postgres() {
    [ -z "${IDWELL_TEST_POSTGRES+set}" ] || return 0
    local folder
    folder="${TMPDIR:-/tmp}/idwell-postgres-$(id -u)"
    if ! command -v micromamba >/dev/null; then
        echo "note: without micromamba, the SQL function is tested on this system's PostgreSQL alone" >&2
        return 0
    fi
    [ -d "$folder" ] || mkdir -m 755 "$folder"
    if [ ! -O "$folder" ]; then
        echo "error: $folder belongs to another user; remove it, or set TMPDIR" >&2
        exit 1
    fi
    if [ ! -e "$folder/newest/complete" ]; then
        (umask 022 && micromamba create --yes --quiet --prefix "$folder/newest" \
            --override-channels --channel conda-forge postgresql >&2)
        touch "$folder/newest/complete"
    fi
    export IDWELL_TEST_POSTGRES="$folder/newest/bin"
}

# Puts a virtual environment with the pinned Python tools first on the path.
need_python() {
    need python3:python3
    if ! cmp -s tests/requirements.txt target/venv/requirements.txt; then
        python3 -c 'import ensurepip' 2>/dev/null || install_packages python3-venv
        python3 -m venv target/venv
        target/venv/bin/pip install --quiet --disable-pip-version-check --requirement tests/requirements.txt >&2
        cp tests/requirements.txt target/venv/
    fi
    PATH="$PWD/target/venv/bin:$PATH"
}

# install_wheel PROFILE: builds the Python package, and installs it in need_python's environment. It has a target
# folder of its own, since maturin's settings would make cargo rebuild what the workspace shares with it.
install_wheel() {
    local folder="${CARGO_TARGET_DIR:-$PWD/target}/py"
    rm -rf "$folder/wheel"
    maturin build --manifest-path crates/idwell-py/Cargo.toml --profile "$1" --interpreter target/venv/bin/python \
        --target-dir "$folder" --out "$folder/wheel" >&2
    pip install --quiet --disable-pip-version-check --force-reinstall --no-index "$folder"/wheel/*.whl >&2
}

# The JavaScript tests' and linters' packages, as the lock file has them.
need_node_packages() {
    need node:nodejs npm:npm
    [ node_modules/.package-lock.json -nt package-lock.json ] || npm ci --no-audit --no-fund >&2
}

# Everything that scripts/test runs on, apart from Rust. A client's own script adds what only it needs.
need_all_test_tools() {
    need_test_tools
    need redis-cli:redis-tools curl:curl openssl:openssl sqlite3:sqlite3 \
        javac:default-jdk-headless go:golang-go node:nodejs npm:npm
    [ -n "${CHROMIUM:-}" ] || need chromium:chromium
    [ -d /usr/share/zoneinfo/Asia ] || install_packages tzdata
    need_newest_postgres
    need_node_packages
    need_python
}

# each_client VERB [ARGUMENT...]: runs the script of each client in turn.
each_client() {
    local language
    for language in java go node; do
        "scripts/clients/$language" "$@"
    done
}

# side_by_side SHOWN HELD: runs two functions at once, waits for both, and fails if either does. HELD's output is
# printed afterwards, and only if it fails. Only one of them may install Debian packages.
side_by_side() (
    log=$(mktemp)
    trap 'rm -f "$log"' EXIT
    echo "running $1, and $2 beside it" >&2
    # Nothing flows through the pipe. Unlike a job started with &, each side of it stops at Ctrl-C.
    set +e
    (set -e && "$2" >"$log" 2>&1) | (set -e && "$1" </dev/null)
    statuses=("${PIPESTATUS[@]}")
    [ "${statuses[0]}" = 0 ] || { cat "$log" && echo "error: $2 failed"; } >&2
    [ "${statuses[1]}" = 0 ] || echo "error: $1 failed" >&2
    [ "${statuses[*]}" = "0 0" ]
)
