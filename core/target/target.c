/* Finds a target by name, hides features, and says how it holds each type. */
#include "core/target/target.h"

#include <strings.h>

static uint32_t feature_named(const target_family *family, const char *name, size_t length)
{
    for (unsigned i = 0; family->feature_names[i]; i++)
        if (strlen(family->feature_names[i]) == length &&
            !strncasecmp(family->feature_names[i], name, length))
            return 1u << i;
    return 0;
}

static const char *hide_features(const target_family *family, const char *list, uint32_t *features)
{
    static const char separators[] = ", \t";
    for (list += strspn(list, separators); *list; list += strspn(list, separators)) {
        if (*list++ != '-')
            return "a feature to hide is written with a minus, as in -avx2";
        size_t length = strcspn(list, separators);
        bool is_known = false;
        for (unsigned i = 0; target_families[i]; i++)
            is_known |= feature_named(target_families[i], list, length) != 0;
        if (!is_known)
            return "no target has a feature of that name";
        *features &= ~feature_named(family, list, length);
        list += length;
    }
    return NULL;
}

const char *target_init(target *target, const char *name, const char *hidden)
{
    for (unsigned i = 0; target_families[i]; i++) {
        const target_family *family = target_families[i];
        uint32_t features = 0;
        bool is_native = family->detect(&features);
        if (name ? strcmp(name, family->name) != 0 : !is_native)
            continue;
        for (unsigned feature = 0; !is_native && family->feature_names[feature]; feature++)
            features |= 1u << feature;
        const char *why_not = hidden ? hide_features(family, hidden, &features) : NULL;
        *target = (struct target){.name = family->name, .features = features, .is_native = is_native};
        return why_not ? why_not : family->configure(target);
    }
    return name ? "there is no target of that name" : "there is no target for this processor";
}

unsigned target_parts(const target *target, ir_type type, uint8_t parts[16])
{
    unsigned count = 1;
    if (ir_is_float(type) && !target->has_floats)
        type = ir_integer_shape(type);
    if (ir_is_vector(type) ? !target->has_vectors : type == GRAFT_I64 && target->pointer_type == GRAFT_I32) {
        count = ir_types[type].size / 4;
        type = GRAFT_I32;
    }
    memset(parts, (int)type, count);
    return count;
}
