#!/usr/bin/env bash
# Under php-fpm with opcache and three workers, every answer is right across an edit and a reset, regions
# outlive requests and memory levels off. See server_client.php.

# shellcheck source=hosts/php/tests/pool.sh
. "$(dirname "$0")/pool.sh"

# serve NAME OPTION...
serve() {
    rm -rf "$work/app" && cp -r --no-preserve=mode --preserve=timestamps "$tests/fpm_app" "$work/app"
    with_pool "$1" 3 -d "extension=$extension" -d opcache.revalidate_freq=0 "${@:2}" -- \
        "$tests/server_client.php" "$work/socket" "$work/app"
}

serve "sampling"
GRAFT_HOT=1 serve "GRAFT_HOT=1, with protected memory" -d opcache.protect_memory=1
mkdir "$work/files"
for run in writing reading; do
    serve "$run a file cache" -d "opcache.file_cache=$work/files"
done
echo "<?php opcache_compile_file('$work/app/work.php');" >"$work/preload.php"
serve "preloading" -d "opcache.preload=$work/preload.php" -d "opcache.preload_user=$(id -un)"

# answers NAME POOL_SETTINGS EXPECTED OPTION...
answers() {
    pool_settings=$2 with_pool "$1" 1 -d "extension=$extension" -d graft.hot=1 "${@:4}" -- \
        "$tests/fpm_status.php" "$work/socket" "$3"
}

answers "settings in php.ini" "" "ran nothing on open" -d "graft.stats=$work/stats-%p"
check "a graceful stop writes a worker's statistics" grep -qE '"entries": [1-9]' "$work"/stats-*
answers "env[GRAFT]" 'env[GRAFT] = "off"' "interpreted nothing GRAFT is off open"
answers "graft.enable" "php_admin_flag[graft.enable] = off" "interpreted nothing graft.enable is off open"
answers "regions outlive requests under opcache.restrict_api" "" "ran nothing on restricted" -d opcache.restrict_api=/nowhere
answers "standing down" "php_admin_value[error_log] = $work/errors" \
    "interpreted nothing PHP's own JIT is on (set opcache.jit=disable) open" -d opcache.jit=tracing -d opcache.jit_buffer_size=8M
expect_match "standing down is logged" "$work/errors" "graft: PHP's own JIT is on"
finish
