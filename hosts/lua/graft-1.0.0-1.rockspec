-- From the top of the sources: luarocks --lua-version 5.4 make hosts/lua/graft-1.0.0-1.rockspec
rockspec_format = "3.0"
package = "graft"
version = "1.0.0-1"
source = { url = "file://graft-1.0.0.tar.gz" }
description = {
  summary = "A JIT compiler for unmodified Lua 5.3, 5.4 and 5.5",
  detailed = "Run `lua -l graft app.lua`, or require 'graft', and hot code runs as machine code.",
  license = "MIT",
}
supported_platforms = { "linux" }
dependencies = { "lua >= 5.3, < 5.6" }
build = {
  type = "command",
  build_command = [[
    version=5.$(sed -n 's/^#define LUA_VERSION_NUM[^0-9]*50//p; s/^#define LUA_VERSION_MINOR_N[^0-9]*//p' "$(LUA_INCDIR)/lua.h" | head -c 1) &&
    { test -x configure || autoreconf -i; } && mkdir -p build-rock && cd build-rock &&
    ../configure --with-lua=$version --without-php --without-wasm "LUA5${version#5.}_CFLAGS=-I$(LUA_INCDIR)" "LUA5${version#5.}_LIBS= " &&
    make libgraft.la hosts/lua/$version/graft.la && cp hosts/lua/$version/.libs/graft.so .]],
  -- The module looks for the plugin beside itself.
  install_command = [[
    cp build-rock/graft.so "$(LIBDIR)/graft.so" &&
    cp build-rock/.libs/libgraft.so.1 "$(LIBDIR)/libgraft.so.1"]],
}
