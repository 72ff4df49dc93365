dnl The Lua host needs only Lua 5.4's public headers: the module takes its symbols from the interpreter.
dnl LUA_CFLAGS and LUA_LIBS (for the tests) take the place of pkg-config.
AC_ARG_WITH([lua], [AS_HELP_STRING([--without-lua], [leave out the module for Lua 5.4])], [], [with_lua=check])
lua_summary="no (--without-lua)"
AS_IF([test "$with_lua" != no], [
  for lua_package in lua5.4 lua-5.4 lua54 "lua >= 5.4 lua < 5.5"; do
    PKG_CHECK_EXISTS([$lua_package], [break])
  done
  PKG_CHECK_MODULES([LUA], [$lua_package], [lua_summary=yes], [lua_summary="no (Lua 5.4's headers are missing)"])
  AS_IF([test "$with_lua" = yes && test "$lua_summary" != yes],
    [AC_MSG_ERROR([--with-lua needs Lua 5.4's headers, and pkg-config finds none])])])
AM_CONDITIONAL([WITH_LUA], [test "$lua_summary" = yes])
