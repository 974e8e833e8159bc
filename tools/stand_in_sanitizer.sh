#!/bin/sh
# For the GPU kit's test: takes the options of compute-sanitizer 12.9 that the kit uses, checks nothing, and runs the
# command. With STAND_IN_ERRORS=N it then reports N errors, and with STAND_IN_REFUSES set it runs nothing.
errors=${STAND_IN_ERRORS:-0}
error_status=0
while :; do
    case "$1 $2" in
        "--tool memcheck" | "--report-api-errors no") ;;
        "--error-exitcode "[0-9]*) error_status=$2 ;;
        -*) echo "========= unrecognised option '$1 $2'" && exit 255 ;;
        *) break ;;
    esac
    shift 2
done

echo "========= COMPUTE-SANITIZER"
if [ -n "$STAND_IN_REFUSES" ]; then
    echo "========= Error: Device not supported."
    exit "$error_status"
fi
"$@" || exit
echo "========= ERROR SUMMARY: $errors errors"
[ "$errors" = 0 ] || exit "$error_status"
