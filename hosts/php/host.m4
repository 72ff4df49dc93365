php_summary=no
