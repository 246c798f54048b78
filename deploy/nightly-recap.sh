#!/bin/sh
# Summarize yesterday, and any day missed since the last recap, into RECAPS/DATE. Then drop what is
# older than 30 days from the store.
# Usage: nightly-recap.sh RECORDINGS STORE RECAPS [further options of `mvsum summarize`]
set -u

recordings=${1:?the recordings} store=${2:?the store} recaps=${3:?the folder for recaps}
shift 3

days_ago() {
    date -d "12:00 today $1 days ago" +%F 2>/dev/null || date -v-"$1"d +%F  # GNU, or else BSD
}

first=1
for ago in $(seq 30 -1 1); do
    if [ -e "$recaps/$(days_ago "$ago")/summary.json" ]; then
        first=$((ago > 1 ? ago - 1 : 1))
    fi
done

worst=0
for ago in $(seq "$first" -1 1); do
    day=$(days_ago "$ago")
    mvsum summarize "$recordings" --store "$store" --out "$recaps/$day" \
        --from "$day" --to "$(days_ago $((ago - 1)))" --length 2m "$@"
    status=$?
    # 3 means that the recap was written but some footage could not be read.
    if [ "$status" -ne 0 ] && { [ "$worst" -eq 0 ] || [ "$worst" -eq 3 ]; }; then
        worst=$status
    fi
done
if [ "$worst" -eq 0 ] || [ "$worst" -eq 3 ]; then
    mvsum prune "$store" --before=-30d || exit
fi
exit "$worst"
