dnl A module is built for each version of Lua whose public headers are found: it takes its symbols from the
dnl interpreter. LUA53_CFLAGS and LUA53_LIBS (for the tests), and their like, take the place of pkg-config.
AC_ARG_WITH([lua],
  [AS_HELP_STRING([--with-lua=VERSIONS], [build modules for just these of 5.3, 5.4 and 5.5; --without-lua for none])],
  [], [with_lua=check])
lua_versions=
dnl Where ci/setup describes a Lua that the system lacks.
AS_IF([test "$cross_compiling" = no && test -d "$srcdir/.deps-cache/pkgconfig"],
  [export PKG_CONFIG_PATH="${PKG_CONFIG_PATH:+$PKG_CONFIG_PATH:}$(cd "$srcdir/.deps-cache/pkgconfig" && pwd -P)"])

dnl GRAFT_CHECK_LUA(VERSION, DIGITS, NEXT_VERSION)
m4_define([GRAFT_CHECK_LUA], [
  have_lua$2=no
  AS_CASE([$with_lua], [yes | check | *$1*], [
    for lua_package in lua$1 lua-$1 lua$2 "lua >= $1 lua < $3"; do
      PKG_CHECK_EXISTS([$lua_package], [break])
    done
    PKG_CHECK_MODULES([LUA$2], [$lua_package], [have_lua$2=yes lua_versions="$lua_versions $1"],
      [AS_CASE([$with_lua], [*$1*], [AC_MSG_ERROR([--with-lua needs Lua $1's headers, and pkg-config finds none])])])])
  AM_CONDITIONAL([WITH_LUA$2], [test "$have_lua$2" = yes])])
GRAFT_CHECK_LUA([5.3], [53], [5.4])
GRAFT_CHECK_LUA([5.4], [54], [5.5])
GRAFT_CHECK_LUA([5.5], [55], [5.6])

AS_IF([test -n "$lua_versions"], [lua_summary="yes, for$lua_versions"],
  [test "$with_lua" = no], [lua_summary="no (--without-lua)"],
  [test "$with_lua" = check], [lua_summary="no (Lua's headers are missing)"],
  [AC_MSG_ERROR([--with-lua needs the headers of Lua 5.3, 5.4 or 5.5, and pkg-config finds none])])
AM_CONDITIONAL([WITH_LUA], [test -n "$lua_versions"])
AC_SUBST([LUA_VERSIONS], [$lua_versions])
AC_CHECK_TOOL([OBJCOPY], [objcopy])
AC_CONFIG_FILES([hosts/lua/graft-lua.pc])
