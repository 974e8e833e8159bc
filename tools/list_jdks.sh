#!/usr/bin/env bash
# Prints "version<tab>home" for each feature release of the JDK that is installed, from 17 up, oldest first.
set -euo pipefail

IFS=: read -ra path_directories <<<"$PATH"

for directory in ${JAVA_HOME:+"$JAVA_HOME/bin"} "${path_directories[@]}" /usr/lib/jvm/*/bin; do
    [[ -x $directory/javac ]] || continue
    home=$(dirname "$(dirname "$(realpath "$directory/javac")")")
    [[ -f $home/release ]] || continue
    version=$(sed -n 's/^JAVA_VERSION="\([0-9]*\).*/\1/p' "$home/release")
    if ((version >= 17)); then
        printf '%s\t%s\n' "$version" "$home"
    fi
done | sort --numeric-sort --unique --key=1,1
