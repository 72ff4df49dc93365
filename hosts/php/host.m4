dnl The PHP extension, built against the PHP that php-config describes.
AC_ARG_WITH([php], [AS_HELP_STRING([--without-php], [leave out the PHP extension])])
AC_ARG_VAR([PHP_CONFIG], [the php-config of the PHP to build for])
AC_ARG_WITH([php-config],
  [AS_HELP_STRING([--with-php-config=PATH], [the php-config of the PHP to build for])],
  [PHP_CONFIG=$withval], [AC_PATH_PROG([PHP_CONFIG], [php-config])])
AC_ARG_WITH([php-extension-dir],
  [AS_HELP_STRING([--with-php-extension-dir=DIR], [where graft.so goes (LIBDIR/php/extensions)])],
  [phpextensiondir=$withval], [phpextensiondir='${libdir}/php/extensions'])

AS_IF([test "$with_php" = no], [php_summary="no (--without-php)"],
  [test -z "$PHP_CONFIG"], [php_summary="no (php-config is missing)"],
  [php_includes=`"$PHP_CONFIG" --includes 2>/dev/null`], [
    dnl PHP's headers are not ours to warn about.
    PHP_CPPFLAGS=`echo " $php_includes" | sed 's/ -I/ -isystem /g'`
    dnl They include PCRE's, which may lie beside them.
    PHP_CPPFLAGS="$PHP_CPPFLAGS -idirafter `"$PHP_CONFIG" --prefix`/include"
    PHP_BINARY=`"$PHP_CONFIG" --php-binary`
    php_saved_cppflags=$CPPFLAGS
    CPPFLAGS="$CPPFLAGS -D_GNU_SOURCE $PHP_CPPFLAGS"
    AC_MSG_CHECKING([for PHP 8.2 to 8.5])
    AC_COMPILE_IFELSE([AC_LANG_SOURCE([[
#include <php.h>
#if PHP_VERSION_ID < 80200 || PHP_VERSION_ID >= 80600  || ZEND_DEBUG
#error
#endif
]])], [php_summary="yes (PHP `"$PHP_CONFIG" --version`)"],
      [php_summary="no (needs the headers of PHP 8.2 to 8.5, and no debug build)"])
    AC_MSG_RESULT([$php_summary])
    CPPFLAGS=$php_saved_cppflags
  ],
  [AC_MSG_ERROR([cannot run $PHP_CONFIG])])

AC_SUBST([PHP_CPPFLAGS])
AC_SUBST([PHP_BINARY])
AC_SUBST([phpextensiondir])
AM_CONDITIONAL([HAVE_PHP], [test "${php_summary%% *}" = yes])
