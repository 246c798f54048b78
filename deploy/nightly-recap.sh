#!/bin/sh
# Summarize yesterday into RECAPS/DATE, then drop what is older than 30 days from the store.
# Usage: nightly-recap.sh RECORDINGS STORE RECAPS [further options of `mvsum summarize`]
set -u

recordings=${1:?the recordings} store=${2:?the store} recaps=${3:?the folder for recaps}
shift 3
day=$(date -d "yesterday 12:00" +%F 2>/dev/null || date -v-1d +%F)  # GNU, or else BSD

mvsum summarize "$recordings" --store "$store" --out "$recaps/$day" --from yesterday --to today --length 2m "$@"
status=$?
# 3 means that the recap was written but some footage could not be read.
if [ "$status" -eq 0 ] || [ "$status" -eq 3 ]; then
    mvsum prune "$store" --before=-30d || exit
fi
exit "$status"
