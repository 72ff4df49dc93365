/* The rows by which the plugin declares the helpers. */
#include "hosts/lua/translate/helpers.h"
#include "hosts/lua/library/shortcuts.h"
#include "hosts/lua/runtime/access.h"
#include "hosts/lua/runtime/call.h"
#include "hosts/lua/runtime/callback.h"
#include "hosts/lua/runtime/closing.h"
#include "hosts/lua/runtime/closure.h"
#include "hosts/lua/runtime/constructor.h"
#include "hosts/lua/runtime/frames.h"
#include "hosts/lua/runtime/heap.h"
#include "hosts/lua/runtime/number.h"
#include "hosts/lua/runtime/sizes.h"
#include "hosts/lua/runtime/slow_path.h"
#include "hosts/lua/runtime/steps.h"
#include "hosts/lua/runtime/strings.h"
#include "hosts/lua/runtime/table.h"
#include "hosts/lua/translate/aliases.h"
#include <math.h>

#define ROW(name, signature, flags, reads, writes) \
    {#name, (graft_address)(name), signature, reads, writes, flags},
#define INDIRECT_ROW(name, signature, flags, reads, writes) {#name, NULL, signature, reads, writes, flags},

const graft_helper_row helper_rows[HELPER_COUNT] = {LUA_HELPERS(ROW) LUA_INDIRECT_HELPERS(INDIRECT_ROW)};
