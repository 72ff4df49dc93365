# shellcheck shell=bash
# Sourced by the tests that need php-fpm, in place of lib.sh.

# shellcheck source=hosts/php/tests/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

server=${php[0]/\/bin\/php//sbin/php-fpm}
require_file "$server"
pool=
trap '[ -z "$pool" ] || kill "$pool"; rm -rf "$work"' EXIT

# with_pool NAME WORKERS OPTION... -- ARGUMENT...: a check that PHP succeeds with the arguments, while a pool with
# opcache and the options listens on $work/socket. $pool_settings are more lines for the pool, which is stopped
# gracefully.
with_pool() {
    local name=$1 workers=$2 options=() tries=600
    shift 2
    while [ "$1" != -- ]; do options+=("$1") && shift; done
    shift
    cat >"$work/fpm.conf" <<CONFIGURATION
[global]
error_log = $work/fpm.log
daemonize = no
process_control_timeout = 10
[pool]
listen = $work/socket
pm = static
pm.max_children = $workers
clear_env = no
${pool_settings-}
CONFIGURATION
    rm -f "$work/socket"
    "$server" -n -R -y "$work/fpm.conf" "${opcache[@]}" "${options[@]}" &
    pool=$!
    until [ -S "$work/socket" ] || [ $((tries -= 1)) -eq 0 ]; do sleep 0.05; done
    if run_target "${php[@]}" "$@"; then
        pass "$name"
    else
        fail "$name"
        tail "$work/fpm.log"
    fi
    kill -QUIT "$pool"
    wait "$pool"
    pool=
}
