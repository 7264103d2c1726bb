#!/usr/bin/env bash
# Sourced by the steps that run a Python file. Needs Python 3.11.

# Activates an environment with these packages. Usage: PACKAGE...
use_python() {
  venv=${XDG_CACHE_HOME:-$HOME/.cache}/rosclaw-ci/python-$(echo "$@" | sha256sum | cut -c1-12)
  export PATH=$venv/bin:$PATH
  if [[ ! -e $venv/ready ]]; then
    python3.11 -m venv --clear "$venv"
    pip install --quiet --disable-pip-version-check --no-compile "$@"
    touch "$venv/ready"
  fi
}

# The same, and lints a file or folder in it. Usage: PATH PACKAGE...
prepare_python() {
  local file=$1 venv
  use_python "${@:2}" mypy==2.5.0 ruff==0.17.8
  ruff check --no-cache --config .ci/ruff.toml "$file"
  ruff format --no-cache --config .ci/ruff.toml --check "$file"
  mypy --strict --follow-untyped-imports --cache-dir "$venv/mypy" "$file"
}

# Makes OUTPUT, unless it exists, from a Hugging Face model. Usage: CONVERTER OUTPUT REPOSITORY FILE...
convert_model() (
  [[ ! -f $2 ]] || exit 0
  work=$(mktemp -d "$2.XXXXXX")
  trap 'rm -rf "$work"' EXIT
  for file in "${@:4}"; do
    curl -fsSL --retry 3 -o "$work/$file" "${HF_ENDPOINT:-https://huggingface.co}/$3/resolve/main/$file"
  done
  python "$1" "$work" "$work/converted"
  mv "$work/converted" "$2"
)
