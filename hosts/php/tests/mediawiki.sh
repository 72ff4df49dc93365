#!/usr/bin/env bash
# Usage: mediawiki.sh [REQUESTS WORKERS [default|hot|stress]...]
# Debian's MediaWiki, on SQLite and without its parser cache, serves a mix of pages from an FPM pool as the
# interpreter alone does. Without arguments this is a short form that CI can afford.

# shellcheck source=hosts/php/tests/pool.sh
. "$(dirname "$0")/pool.sh"

# It is only unpacked, since installing it would bring a web server. Its links must then stay within the folder.
# shellcheck disable=SC2317 # called through fill_once
unpack_mediawiki() {
    local package link
    mkdir -p "$1" && (cd "$work" && apt-get download mediawiki mediawiki-classes) || return
    for package in "$work"/*.deb; do dpkg -x "$package" "$1" || return; done
    find "$1" -type l -lname '/*' | while read -r link; do ln -sfnr "$1$(readlink "$link")" "$link"; done
}

require_command apt-get dpkg
fill_once "$cache/mediawiki" unpack_mediawiki "$cache/mediawiki" || skip "Debian's MediaWiki cannot be fetched"
wiki=$cache/mediawiki/usr/share/mediawiki
mapfile -t needed < <(with_extensions ctype dom fileinfo iconv intl mbstring pdo pdo_sqlite xml xmlreader)
needed+=(-d allow_url_fopen=0 -d "session.save_path=$work")

maintain() {
    quietly "${php[@]}" "${needed[@]}" "$wiki/maintenance/$1.php" "${@:2}" || die "MediaWiki's $1.php failed"
}

mkdir "$work"/{db,cache,text}
maintain install --dbtype sqlite --dbpath "$work/db" --dbname wiki --confpath "$work" --server http://localhost \
    --scriptpath '' --pass only-for-this-test Test Admin
tail -n +2 "$tests/mediawiki/settings.php" >>"$work/LocalSettings.php"
export MW_CONFIG_FILE=$work/LocalSettings.php
"${php[@]}" "$tests/mediawiki/write_pages.php" "$work/text"
maintain importTextFiles "$work"/text/*.txt
maintain runJobs

client=("$tests/mediawiki/client.php" "$work/socket" "$wiki" "$work/pages")
with_pool "the interpreter's pages" 1 "${needed[@]}" -- "${client[@]}"
[ "$checks_failed" -eq 0 ] || finish

# serve REQUESTS WORKERS MODE
serve() {
    unset GRAFT_HOT GRAFT_STRESS
    case $3 in
    default) ;;
    hot) export GRAFT_HOT=2 ;;
    stress) export GRAFT_HOT=2 GRAFT_STRESS=exits ;;
    *) die "unknown mode '$3'" ;;
    esac
    with_pool "[$3] $1 requests, $2 workers" "$2" "${needed[@]}" -d "extension=$extension" -- "${client[@]}" "$1" "$2"
}

if [ $# -eq 0 ]; then
    serve 200 3 default
    serve 30 1 stress
else
    [ $# -gt 2 ] || set -- "$@" default
    for mode in "${@:3}"; do serve "$1" "$2" "$mode"; done
fi
finish
