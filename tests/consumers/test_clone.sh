#!/usr/bin/env bash
# Clones what is committed, installs it with the one command that a user types, and tests the examples against that.
set -euo pipefail

gradle=${1:?usage: test_clone.sh GRADLE}
root=$(realpath "$(dirname "$0")/../..")
scratch=$(mktemp -d "${TMPDIR:-/tmp}/sunda-clone.XXXXXX")
trap 'rm -rf "$scratch"' EXIT

"$root/tests/consumers/private_repository.sh" "$scratch/repository"
git clone --quiet "file://$root" "$scratch/sunda"
MAVEN_OPTS="${MAVEN_OPTS:-} -Dmaven.repo.local=$scratch/repository" make --directory "$scratch/sunda" install
"$scratch/sunda/tests/consumers/test.sh" "$scratch/repository" "$gradle"
