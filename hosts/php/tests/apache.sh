#!/usr/bin/env bash
# Under Apache's PHP module with three forked workers, all holds that server_client.php checks. It holds again after a
# restart, for which Apache unloads PHP and loads it anew.
# usage: apache.sh [PREFIX MODULE]
# With the prefix and the Apache module of a thread-safe PHP, each worker has four threads.

# shellcheck source=hosts/php/tests/lib.sh
. "$(dirname "$0")/lib.sh"

modules=/usr/lib/apache2/modules
require_file /usr/sbin/apache2
if [ $# -gt 0 ]; then
    build_extension_for "$1"
    extension=$work/build/hosts/php/.libs/graft.so module=$2 model=event
    workers=$'ServerLimit 3\nThreadsPerChild 4\nMinSpareThreads 12\nMaxRequestWorkers 12'
else
    module=$modules/libphp$("${php[@]}" -r 'echo PHP_MAJOR_VERSION, ".", PHP_MINOR_VERSION;').so model=prefork
    workers=$'MinSpareServers 3\nMaxRequestWorkers 3'
fi
require_file "$module"
[ -z "${ASAN_OPTIONS-}" ] || skip "Apache does not load a sanitized extension"

port=$("${php[@]}" -r 'echo explode(":", stream_socket_get_name(stream_socket_server("tcp://127.0.0.1:0"), false))[1];')
chmod 755 "$work"
cat >"$work/php.ini" <<SETTINGS
zend_extension = opcache
extension = "$extension"
opcache.file_update_protection = 0
opcache.revalidate_freq = 0
SETTINGS
cat >"$work/apache.conf" <<CONFIGURATION
LoadModule mpm_${model}_module $modules/mod_mpm_$model.so
LoadModule authz_core_module $modules/mod_authz_core.so
LoadModule php_module $module
ServerName localhost
Listen 127.0.0.1:$port
PidFile pid
ErrorLog log
User nobody
Group "#$(id -g nobody)"
StartServers 3
$workers
DocumentRoot "$work/app"
PHPIniDir "$work"
SetHandler application/x-httpd-php
CONFIGURATION

has_started() { [ "$(grep -c 'resuming normal operations' "$work/log")" -ge "$1" ]; }

# serve NAME STARTS
serve() {
    local tries=600
    until has_started "$2" || [ $((tries -= 1)) -eq 0 ]; do sleep 0.05; done
    cp --no-preserve=mode --preserve=timestamps "$tests"/fpm_app/* "$work/app" && chmod -R a+rX "$work/app"
    check "$1" "${php[@]}" "$tests/server_client.php" "$port" "$work/app"
}

mkdir "$work/app" && touch "$work/log"
# Apache signals its whole process group.
PHP_INI_SCAN_DIR='' setsid /usr/sbin/apache2 -d "$work" -f apache.conf -DFOREGROUND &
server=$!
trap 'kill "$server"; wait; rm -rf "$work"' EXIT
serve "from its start" 1
kill -HUP "$server"
serve "after a restart" 2
check "no worker has crashed, and Graft has said nothing" [ -z "$(grep -E 'exit signal|graft:' "$work/log")" ]
finish
