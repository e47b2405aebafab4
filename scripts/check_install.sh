#!/usr/bin/env bash
# Installs the committed tree in each way that users do, and runs the main job with each, outside the checkout.
# Its argument is a wheel that maturin has built. It needs uv on the PATH.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
wheel=$(realpath "$1")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
# The builds share their dependencies.
export CARGO_TARGET_DIR="$root/target"

git clone --quiet "$root" "$work/clone"
cp -R "$work/clone/datasets/sample" "$work/sample"

main_job() {
    rm -rf "$work/results"
    (cd "$work" && "$@" scan sample/dumps --agent GPTBot --urls sample/urls.csv --out results --quiet)
    grep -q '^https://news.example,GPTBot,rfc9309,disallowed,named' "$work/results/verdicts.csv"
    echo "works: $*"
}

cargo install --locked --git "file://$work/clone" --root "$work/from-git" robocensus
main_job "$work/from-git/bin/robocensus"

(cd "$work/clone" && cargo package --locked --no-verify --target-dir "$work/packed")
tar -xzf "$work"/packed/package/robocensus-*.crate -C "$work/packed"
cargo install --locked --path "$work"/packed/robocensus-* --root "$work/from-crate"
main_job "$work/from-crate/bin/robocensus"

python3 -m venv "$work/python"
for package in "$wheel" "git+file://$work/clone"; do
    "$work/python/bin/pip" install --quiet "$package"
    main_job "$work/python/bin/robocensus"
    (cd "$work" && python/bin/python -c 'import robocensus; assert robocensus.scan("sample/dumps")["hosts"]')
    "$work/python/bin/pip" uninstall --quiet --yes robocensus
done

"$work/python/bin/pip" download --quiet --dest "$work/wheels" "$wheel"
main_job uvx --offline --no-cache --no-index --find-links "$work/wheels" robocensus
