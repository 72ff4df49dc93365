lua_summary=no
