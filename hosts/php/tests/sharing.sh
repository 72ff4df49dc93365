#!/usr/bin/env bash
# FPM's workers compile once for their pool. See sharing/client.php.

# shellcheck source=hosts/php/tests/pool.sh
. "$(dirname "$0")/pool.sh"

cp "$tests/sharing/page.php" "$work" && chmod a+rx "$work" "$work/page.php" || exit
umask 022

# holds SCENARIO DETAIL POOL_SETTINGS OPTION...
holds() {
    pool_settings=$3 with_pool "${1//_/ }$2" 1 -d "extension=$extension" -d opcache.validate_timestamps=0 "${@:4}" -- \
        "$tests/sharing/client.php" "$work" "$1"
}

other_pool() {
    printf '%s\n' "[other]" "listen = $work/other" "pm = static" "pm.max_children = 1" "$1"
}

holds new_worker_starts_warm "" "pm.max_requests = 1"
holds worker_compiles_between_requests "" ""
holds busy_worker_compiles_too "" ""
holds long_request_compiles_for_itself "" ""
holds fiber_ends_assumption_for_all "" "pm.max_requests = 1" -d graft.hot=1
holds killed_workers_harm_no_other "" "" -d graft.hot=1
holds full_pool_keeps_serving "" "" -d graft.hot=1 -d graft.code_limit=64K
# Stock 8.4 calls the wrong function in such a pool, for any that is listed after the disabled one.
holds pools_are_apart ", if one disables a function" "$(other_pool "php_admin_value[disable_functions] = opcache_reset")"
if [ "$(id -u)" = 0 ]; then
    holds pools_are_apart ", if their users differ" "$(other_pool "user = nobody"$'\n'"group = $(id -gn nobody)")"
else
    echo "Pools of two users are not tested: that needs root."
fi
finish
