# Sourced by the other scripts. Installs what a build and a run lack, and says so first.

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

# Takes the names of the same packages for apt, dnf and pacman.
install_packages() {
    if command -v apt-get >/dev/null; then
        echo "Installing with apt: $1" >&2
        as_root apt-get update -qq
        as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $1 >/dev/null
    elif command -v dnf >/dev/null; then
        echo "Installing with dnf: $2" >&2
        as_root dnf install -y $2
    elif command -v pacman >/dev/null; then
        echo "Installing with pacman: $3" >&2
        as_root pacman -S --needed --noconfirm $3
    else
        echo "Install your system's equivalent of these Debian packages, then run this again: $1" >&2
        exit 2
    fi
}

command -v c++ >/dev/null || install_packages "g++" "gcc-c++" "gcc"

PATH="$PATH:$HOME/.cargo/bin"
if ! command -v cargo >/dev/null; then
    command -v curl >/dev/null || install_packages "curl ca-certificates" "curl" "curl"
    echo "Installing Rust with rustup, into ~/.rustup and ~/.cargo" >&2
    curl --proto '=https' -sSf https://sh.rustup.rs | sh -s -- -y --no-modify-path
fi

cargo build --release --locked
PROXYOCC="${CARGO_TARGET_DIR:-$PWD/target}/release/proxyocc"

if ! "$PROXYOCC" adapters >/dev/null 2>&1; then
    echo "No GPU adapter was found, so the software Vulkan driver is needed." >&2
    install_packages "mesa-vulkan-drivers libvulkan1" "mesa-vulkan-drivers vulkan-loader" \
        "vulkan-swrast vulkan-icd-loader"
fi
