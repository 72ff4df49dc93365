dnl The wasm host needs no library. Its values and memories are laid out little-endian.
AC_ARG_WITH([wasm], [AS_HELP_STRING([--without-wasm], [do not build graft-wasm])])
wasm_summary=yes
AS_IF([test "$with_wasm" = no],
      [wasm_summary="no (--without-wasm)"],
      [AC_COMPILE_IFELSE([AC_LANG_SOURCE([[char little[__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? 1 : -1];]])],
                         [], [wasm_summary="no (the processor is big-endian)"])])
AM_CONDITIONAL([WITH_WASM], [test "$wasm_summary" = yes])
AC_CONFIG_FILES([hosts/wasm/graft-wasm.pc])
