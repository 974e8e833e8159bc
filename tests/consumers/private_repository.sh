#!/usr/bin/env bash
# Makes DIRECTORY a local Maven repository that has no Sunda in it. To save downloads, it links to the other groups of
# the user's own.
set -euo pipefail
shopt -s nullglob

directory=${1:?usage: private_repository.sh DIRECTORY}
mkdir -p "$directory"
rm -rf "$directory/dev/sunda"
for group in ~/.m2/repository/*/; do
    name=$(basename "$group")
    if [[ $name != dev && ! -e $directory/$name ]]; then
        ln --symbolic --force "${group%/}" "$directory/$name"
    fi
done
