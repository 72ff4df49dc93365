#!/usr/bin/env bash
# Under php-fpm with opcache and three workers, every answer is right across an edit and a reset, regions
# outlive requests and memory levels off. See fpm_client.php.

# shellcheck source=hosts/php/tests/pool.sh
. "$(dirname "$0")/pool.sh"

# serve NAME OPTION...
serve() {
    rm -rf "$work/app" && cp -r --no-preserve=mode "$tests/fpm_app" "$work/app"
    with_pool "$1" 3 -d "extension=$extension" -d opcache.revalidate_freq=0 "${@:2}" -- \
        "$tests/fpm_client.php" "$work/socket" "$work/app"
}

serve "sampling"
GRAFT_HOT=1 serve "GRAFT_HOT=1, with protected memory" -d opcache.protect_memory=1
finish
