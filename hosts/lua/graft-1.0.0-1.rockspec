-- From the top of the sources: luarocks --lua-version 5.4 make hosts/lua/graft-1.0.0-1.rockspec
rockspec_format = "3.0"
package = "graft"
version = "1.0.0-1"
source = { url = "file://graft-1.0.0.tar.gz" }
description = {
  summary = "A JIT compiler for unmodified Lua 5.4",
  detailed = "Run `lua -l graft app.lua`, or require 'graft', and hot code runs as machine code.",
  license = "MIT",
}
supported_platforms = { "linux" }
dependencies = { "lua >= 5.4, < 5.5" }
build = {
  type = "command",
  build_command = [[
    { test -x configure || autoreconf -i; } && mkdir -p build-rock && cd build-rock &&
    ../configure --with-lua --without-php --without-wasm LUA_CFLAGS="-I$(LUA_INCDIR)" LUA_LIBS=" " &&
    make libgraft.la hosts/lua/graft.la]],
  -- The module looks for the plugin beside itself.
  install_command = [[
    cp build-rock/hosts/lua/.libs/graft.so "$(LIBDIR)/graft.so" &&
    cp build-rock/.libs/libgraft.so.1 "$(LIBDIR)/libgraft.so.1"]],
}
