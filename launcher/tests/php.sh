#!/usr/bin/env bash
# PHP under graft.
# shellcheck disable=SC2016 # PHP's variables
# shellcheck source=launcher/tests/lib.sh
. "$(dirname "$0")/lib.sh"
extension=$prefix/lib/php/extensions/graft.so
require_file "$extension"
php=$(sed -n 's/^PHP_BINARY = //p' "$build/Makefile")

cat - >app.php <<<"#!$php"'
<?php
function run() { for ($s = $i = 0; $i < 3000000; $i++) $s = ($s * 31 + $i) % 1000003; return $s; }
var_dump(run(), $argv ?? null, ini_get("precision"), php_ini_scanned_files(), getenv("PHP_INI_SCAN_DIR"));'
chmod +x app.php
mkdir conf.d
echo precision=5 >conf.d/mine.ini

hot='' under_graft "at default settings" attached "" "$php" app.php one -n
under_graft "with no ini file" attached "" "$php" -n app.php
under_graft "with opcache" attached "" "$php" -d opcache.enable_cli=1 -d opcache.file_update_protection=0 app.php
PHP_INI_SCAN_DIR=$work/conf.d under_graft "with the user's ini files" attached "" "$php" app.php
under_graft "a script with a #! line" attached "" ./app.php
under_graft "as a child" attached "" sh -c './app.php | sort'
under_graft "with the extension loaded already" attached "" "$php" -d "extension=$extension" app.php
check "PHP lists the extension as when it loads it itself" \
    cmp <("$graft" "$php" -n -m) <("$php" -n -d "extension=$extension" -m)
GRAFT=off under_graft "GRAFT=off" interpreted "" "$php" app.php

compile "$here/other-php.c" -rdynamic -o other-php
under_graft "another release" interpreted "this release of PHP" ./other-php
finish
