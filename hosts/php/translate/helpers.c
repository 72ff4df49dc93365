/* A row for each helper, which the plugin declares when it is first called. */
#include "hosts/php/translate/helpers.h"

#include "hosts/php/runtime/arrays.h"
#include "hosts/php/runtime/calls.h"
#include "hosts/php/runtime/generators.h"
#include "hosts/php/runtime/lookup_cache.h"
#include "hosts/php/runtime/numbers.h"
#include "hosts/php/runtime/numerals.h"
#include "hosts/php/runtime/objects.h"
#include "hosts/php/runtime/ordering.h"
#include "hosts/php/runtime/output.h"
#include "hosts/php/runtime/pattern_hashes.h"
#include "hosts/php/runtime/properties.h"
#include "hosts/php/runtime/references.h"
#include "hosts/php/runtime/release.h"
#include "hosts/php/runtime/resume.h"
#include "hosts/php/runtime/strings.h"
#include "hosts/php/vm/handlers.h"

#define HELPER(name, function, ...) \
    const graft_helper_row helper_##name = {#name, (graft_address)(function), __VA_ARGS__};
#include "hosts/php/translate/helpers.def"
