#!/usr/bin/env bash
# Under php-fpm with opcache and three workers, every answer is right across an edit and a reset, regions
# outlive requests and memory levels off. See fpm_client.php.

# shellcheck source=hosts/php/tests/lib.sh
. "$(dirname "$0")/lib.sh"

server=${php[0]/\/bin\/php//sbin/php-fpm}
require_file "$server"
cat >"$work/fpm.conf" <<CONFIGURATION
[global]
error_log = $work/fpm.log
daemonize = no
[pool]
listen = $work/socket
pm = static
pm.max_children = 3
CONFIGURATION

process=
trap '[ -z "$process" ] || kill "$process"; rm -rf "$work"' EXIT

# serve NAME HOT OPTION...
serve() {
    rm -rf "$work/app" "$work/socket" && cp -r --no-preserve=mode "$tests/fpm_app" "$work/app"
    env ${2:+"GRAFT_HOT=$2"} "$server" -n -R -y "$work/fpm.conf" -d "extension=$extension" "${opcache[@]}" \
        -d opcache.revalidate_freq=0 "${@:3}" &
    process=$!
    local tries=600
    until [ -S "$work/socket" ] || [ $((tries -= 1)) -eq 0 ]; do sleep 0.05; done
    if run_target "${php[@]}" "$tests/fpm_client.php" "$work/socket" "$work/app"; then
        pass "$1"
    else
        fail "$1"
        cat "$work/fpm.log"
    fi
    kill "$process"
    wait "$process"
    process=
}

serve "sampling" ""
serve "GRAFT_HOT=1, with protected memory" 1 -d opcache.protect_memory=1
finish
