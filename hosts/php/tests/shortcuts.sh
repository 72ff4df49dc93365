#!/usr/bin/env bash
# Usage: shortcuts.sh [SEED [CALLS]]
# Random calls of the library functions that have shortcuts give what the stock functions do.

# shellcheck source=hosts/php/tests/lib.sh
. "$(dirname "$0")/lib.sh"

require_file /usr/share/i18n/locales/de_DE
localedef -f ISO-8859-1 -i de_DE "$work/latin1"
export LOCPATH=$work
mapfile -t options < <(with_extensions mbstring iconv)
matches_stock -- "${options[@]}" "$tests/shortcuts.php" "${1:-1}" "${2:-3000}"
matches_stock --modes default -- "${options[@]}" -d disable_functions=mb_internal_encoding,mb_substr \
    "$tests/shortcuts.php" "${1:-1}" 300
finish
