#!/usr/bin/env bash
# Usage: mediawiki.sh [REQUESTS WORKERS [default|hot|stress]...]
# Debian's MediaWiki serves a mix of pages from an FPM pool as the interpreter alone does, while workers are
# killed, files are deployed and opcache is reset. Without arguments this is a short form that CI can afford.

# shellcheck source=hosts/php/tests/pool.sh
. "$(dirname "$0")/pool.sh"

require_command apt-get dpkg python3
(cd "$work" && quietly apt-get download --print-uris mediawiki) || skip "Debian's MediaWiki cannot be fetched"

# serve REQUESTS WORKERS MODE
serve() {
    unset GRAFT_HOT GRAFT_STRESS
    case $3 in
    default) ;;
    hot) export GRAFT_HOT=2 ;;
    stress) export GRAFT_HOT=2 GRAFT_STRESS=exits ;;
    *) die "unknown mode '$3'" ;;
    esac
    check "[$3] $1 requests, $2 workers" env "PYTHONPATH=$root:$root/ci" python3 -B "$tests/mediawiki.py" \
        "$work/wiki" "$1" "$2" "${php[0]}" "$extension" "$server" "${opcache[@]}"
}

if [ $# -eq 0 ]; then
    serve 300 3 default
    serve 30 2 stress
else
    [ $# -gt 2 ] || set -- "$@" default
    for mode in "${@:3}"; do serve "$1" "$2" "$mode"; done
fi
finish
