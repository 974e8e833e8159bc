#!/usr/bin/env bash
# Gives each module in a folder to NVIDIA's assembler. It also checks that the recorder has a probe for each form of
# instruction in those that Sunda emitted, which are known by their entry's name.
set -euo pipefail
shopt -s nullglob

usage="usage: check_ptx_modules.sh FOLDER PTXAS RECORDER"
folder=${1:?$usage}
ptxas=${2:?$usage}
recorder=${3:?$usage}

modules=("$folder"/*.ptx)
if ((${#modules[@]} == 0)); then
    echo "$folder has no modules" >&2
    exit 1
fi

cubins=$(mktemp -d)
trap 'rm -rf "$cubins"' EXIT
printf '%s\0' "${modules[@]##*/}" | xargs -0 -P "$(nproc)" -I {} "$ptxas" -arch sm_90 "$folder/{}" -o "$cubins/{}"

forms() {
    sed -En 's/^ +(@[^ ]+ )?([a-z][a-z0-9]*\.[a-z0-9.]+) .*/\2/p' | sed '/^ld\.param\./d' | sort -u
}

emitted=$(grep -lZF '.entry kernel(' "${modules[@]}" | xargs -0 cat | forms)
probed=$("$recorder" ptx | forms)
unprobed=$(comm -23 <(echo "$emitted") <(echo "$probed"))
if [[ -n $unprobed ]]; then
    printf 'Add these forms to tests/cuda-simulator/src/bin/cuda-recorder/probes.rs:\n%s\n' "$unprobed" >&2
    exit 1
fi
echo "ptxas took all ${#modules[@]} modules, and the $(wc -l <<<"$emitted") forms that were emitted have probes"
