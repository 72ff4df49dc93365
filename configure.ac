AC_INIT([Graft], [1.0.0], [], [graft])
AC_CONFIG_SRCDIR([configure.ac])
dnl After each check, and at the end, configure removes any dump named core. Here that is a folder.
rm() {
  if test "$1 $2" = "-f core"; then shift 2; command rm -f "$@"; else command rm "$@"; fi
}
AC_CONFIG_AUX_DIR([autotools])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])
AC_CANONICAL_HOST
AC_PROG_CC
AM_PROG_AR
AM_PROG_AS
LT_INIT([disable-static pic-only])
PKG_PROG_PKG_CONFIG

AC_SEARCH_LIBS([dlopen], [dl])
PKG_CHECK_MODULES([FFI], [libffi])
PKG_CHECK_MODULES([XXHASH], [libxxhash])
PKG_CHECK_MODULES([CAPSTONE], [capstone])
PKG_CHECK_MODULES([NETTLE], [nettle])
PKG_CHECK_MODULES([CRITERION], [criterion], [have_criterion=yes], [have_criterion=no])
AM_CONDITIONAL([HAVE_CRITERION], [test "$have_criterion" = yes])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
AS_IF([test "$enable_werror" = yes], [WERROR=-Werror])
AC_SUBST([WERROR])

AC_ARG_ENABLE([assertions], [AS_HELP_STRING([--enable-assertions], [check the core's invariants, for tests])])
AS_IF([test "$enable_assertions" = yes], [ASSERTIONS=-DGRAFT_ASSERTIONS])
AC_SUBST([ASSERTIONS])

dnl Each host sets HOST_summary to "yes" or to the reason why it is skipped.
m4_include([hosts/lua/host.m4])
m4_include([hosts/php/host.m4])
m4_include([hosts/wasm/host.m4])

AC_CONFIG_FILES([Makefile abi/graft.pc])
AC_OUTPUT
AC_MSG_NOTICE([Graft $PACKAGE_VERSION
  Lua host:   $lua_summary
  PHP host:   $php_summary
  wasm host:  $wasm_summary
  C tests:    $have_criterion])
