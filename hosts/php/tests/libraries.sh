#!/usr/bin/env bash
# Twig, PHP-Parser, CommonMark and phpseclib, from Debian, give stock's output.

# shellcheck source=hosts/php/tests/lib.sh
. "$(dirname "$0")/lib.sh"

require_file /usr/share/php/{Twig,PhpParser,League/CommonMark,phpseclib3}/autoload.php
mapfile -t options < <(with_extensions ctype mbstring tokenizer)
options+=(-d include_path=/usr/share/php -d error_reporting="E_ALL & ~E_DEPRECATED")
for run in twig:40 php_parser:12 commonmark:4 phpseclib:2; do
    program=("$tests/../bench/libraries/${run%:*}.php" "${run#*:}")
    matches_stock -- "${options[@]}" "${program[@]}"
    matches_stock --modes hot -- "${options[@]}" "${opcache[@]}" "${program[@]}"
done
finish
