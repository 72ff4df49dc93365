/* Guards on classes, and the answers to queries as constants or through inline caches. This is the only part
 * of the translator that hears what names stand for in the request. Persistent code may be compiled after the
 * request, so it goes by the recording, and gets a load from a cache or a guess under a guard. */
#include "hosts/php/translate/classes.h"

#include "hosts/php/runtime/arrays.h"
#include "hosts/php/runtime/lookup_cache.h"
#include "hosts/php/runtime/pool.h"
#include "hosts/php/translate/arithmetic.h"
#include "hosts/php/translate/compare.h"
#include "hosts/php/translate/frames.h"
#include "hosts/php/translate/helpers.h"
#include "hosts/php/vm/names.h"

/* More classes than this are told apart through a table. */
#define MAX_COMPARED_CLASSES 3
/* A name that stood for nothing more often than once in so many times is left to the stock handler, which can
 * load it. */
#define RAREST_MISS 16

graft_value class_of(translation *t, value object)
{
    zend_class_entry *known = object.exact_class ? object.exact_class : origin_of(t, object.payload).type;
    return known ? pointer(t, known)
                 : load_fixed(t, GRAFT_PTR, pointer_of(t, object), offsetof(zend_object, ce));
}

static query query_of(translation *t, question what, const void *subject)
{
    return (query){what, t->opline, t->unit->scope, subject};
}

/* A lookup ends with its oplines, or sooner if its subject may be the request's. */
static const lookup *lookup_of(translation *t, const query *asked)
{
    static lookup none;
    unit *owner = t->unit->is_persistent ? t->root : t->unit;
    const lookup *found = lookup_for(owner->is_persistent ? NULL : &owner->lookups, asked);
    if (!found)
        graft->give_up(t->builder, "out of memory");
    return found ? found : &none;
}

/* What the recording has seen most on NAMES or ANSWERS, or 0 if that was often nothing. */
static uintptr_t usual_answer(translation *t, channel answers)
{
    graft_fact facts[GRAFT_FACTS];
    uint32_t count = graft->facts(t->unit->function, t->pc, answers, facts);
    uint64_t total = inline_cache_for(facts, count, false).left;
    for (uint32_t i = 0; i < MIN(count, GRAFT_FACTS); i++)
        if (!facts[i].value && (uint64_t)facts[i].count * RAREST_MISS > total)
            return 0;
    return count ? (uintptr_t)facts[0].value : 0;
}

/* The function or class that a name is taken for, if the region may embed it. */
static void *guess_at(translation *t, const query *asked)
{
    if (t->root->is_persistent)
        return usual_answer(t, NAMES) == UNKEPT_NAME ? NULL : (void *)usual_answer(t, NAMES);
    void *now = (void *)request_answer(asked, NULL);
    return now && (asked->what == ASK_CLASS || unit_may_keep_function(t->root, now)) ? now : NULL;
}

graft_value ask(translation *t, question what, const void *subject)
{
    query asked = query_of(t, what, subject);
    uintptr_t now = t->root->is_persistent ? usual_answer(t, what <= ASK_CLASS ? NAMES : ANSWERS)
                                           : request_answer(&asked, NULL);
    if (!now || !t->root->is_persistent)
        return now ? pointer(t, (void *)now) : 0;
    const lookup *wanted = lookup_of(t, &asked);
    graft_value running = name_may_fall_back(&asked) ? current_function(t) : 0;
    graft_variable answer = variable_of(
        t, load(t, GRAFT_PTR, op2k(t, GRAFT_ADD, own_pointer(t, &local_area), (int64_t)wanted->local_cell), 0,
                LOOKUPS));
    graft_block after = when(t, op2k(t, GRAFT_EQ, get(t, answer), 0), GRAFT_UNLIKELY);
    set(t, answer,
        running ? CALL(t, LOOK_UP_UNQUALIFIED, pointer(t, wanted), running)
                : CALL(t, LOOK_UP_NAME, pointer(t, wanted)));
    expect(t, op2k(t, GRAFT_NE, get(t, answer), 0), "a name is not loaded yet in this request");
    end_when(t, after);
    return get(t, answer);
}

graft_value named_function(translation *t)
{
    query asked = query_of(t, ASK_FUNCTION, NULL);
    const zend_function *guess = guess_at(t, &asked);
    if (!guess)
        return ask(t, ASK_FUNCTION, NULL);
    /* No request can declare the name of an internal function. */
    bool is_built_in = guess->type == ZEND_INTERNAL_FUNCTION;
    if (is_built_in && t->opcode != ZEND_INIT_NS_FCALL_BY_NAME)
        return pointer(t, guess);
    bool is_fallback = is_built_in && zend_string_equals_ci(guess->common.function_name,
                                                            Z_STR(RT_CONSTANT(t->opline, t->opline->op2)[2]));
    require(t, op2(t, GRAFT_EQ, ask(t, ASK_FUNCTION, is_fallback ? guess : NULL), pointer(t, guess)),
            "a name stands for another function now");
    return pointer(t, guess);
}

bool has_fixed_defaults(translation *t, const zend_class_entry *type)
{
    return t->root->is_persistent ? type->ce_flags & ZEND_ACC_CONSTANTS_UPDATED : is_ready_class(type);
}

uintptr_t recorded_view(translation *t, channel classes, class_view *view, const void *subject)
{
    graft_fact facts[GRAFT_FACTS];
    uint32_t count = graft->facts(t->unit->function, t->pc, classes, facts);
    uintptr_t agreed = 0;
    for (uint32_t i = 0; i < MIN(count, GRAFT_FACTS); i++) {
        zend_class_entry *seen = (zend_class_entry *)(uintptr_t)facts[i].value;
        uintptr_t answer = seen ? view(t, seen, subject) : 0;
        if (!answer || (agreed && answer != agreed))
            return 0;
        agreed = answer;
    }
    return agreed;
}

/* Where baseline code has met two classes it will meet more, and would only be compiled again. */
uintptr_t agree_on_class(translation *t, value object, channel classes, class_view *view, const void *subject)
{
    graft_value type = class_of(t, object);
    if (constant_pointer(t, type))
        return view(t, constant_pointer(t, type), subject);
    graft_fact facts[GRAFT_FACTS];
    uint32_t count = graft->facts(t->unit->function, t->pc, classes, facts);
    bool is_few = !t->has_failed && count <= (t->is_baseline ? 1 : MAX_COMPARED_CLASSES);
    uintptr_t agreed = is_few ? recorded_view(t, classes, view, subject) : 0;
    if (!agreed)
        return 0;
    graft_value matches = i32(t, 0);
    for (uint32_t i = 0; i < count; i++)
        matches =
            op2(t, GRAFT_OR, matches, op2(t, GRAFT_EQ, type, pointer(t, (void *)(uintptr_t)facts[i].value)));
    require(t, matches, "an object has another class now");
    return agreed;
}

static uintptr_t answer_for(translation *t, zend_class_entry *type, const void *about)
{
    const query *asked = about;
    uintptr_t answer = t->root->is_persistent ? class_answer(asked, type) : request_answer(asked, type);
    bool is_function = asked->what == ASK_METHOD || asked->what == ASK_STATIC_ON_OBJECT;
    bool may_keep = !is_function || !answer || unit_may_keep_function(t->root, (void *)answer);
    return may_keep ? answer : 0;
}

graft_value ask_about(translation *t, value object, channel classes, question what, const void *subject)
{
    query asked = query_of(t, what, subject);
    uintptr_t agreed = agree_on_class(t, object, classes, answer_for, &asked);
    return agreed ? pointer(t, (void *)agreed) : look_up(t, object, what, subject);
}

graft_value look_up(translation *t, value object, question what, const void *subject)
{
    return look_up_in(t, class_of(t, object), what, subject);
}

graft_value look_up_in(translation *t, graft_value type, question what, const void *subject)
{
    query asked = query_of(t, what, subject);
    const lookup *wanted = lookup_of(t, &asked);
    graft_value salted =
        op2k(t, GRAFT_ADD, convert(t, GRAFT_TRUNC, GRAFT_I32, type), (int32_t)lookup_salt(wanted));
    graft_value index = op2k(t, GRAFT_SHR, op2k(t, GRAFT_MUL, salted, (int32_t)CLASS_CACHE_MULTIPLIER),
                             32 - CLASS_CACHE_BITS);
    graft_value entry = element_at(t, own_pointer(t, &class_cache), widen(t, index), sizeof(cache_entry));
    graft_value other_type =
        op2(t, GRAFT_XOR, load(t, GRAFT_PTR, entry, offsetof(cache_entry, type), LOOKUPS), type);
    graft_value other_key = op2k(t, GRAFT_XOR, load(t, GRAFT_PTR, entry, offsetof(cache_entry, key), LOOKUPS),
                                 (intptr_t)wanted->key);
    graft_variable answer = variable_of(t, load(t, GRAFT_PTR, entry, offsetof(cache_entry, answer), LOOKUPS));
    graft_block after =
        when(t, op2k(t, GRAFT_NE, op2(t, GRAFT_OR, other_type, other_key), 0), GRAFT_UNLIKELY);
    set(t, answer, CALL(t, LOOK_UP_CLASS, pointer(t, wanted), type));
    if (what == ASK_STATIC_MEMBER)
        expect(t, op2k(t, GRAFT_NE, get(t, answer), 0),
               "a class has no static properties yet in this request");
    else if (what != ASK_INSTANCE)
        require(t, op2k(t, GRAFT_NE, get(t, answer), 0),
                "a class has no such member, or not the declared type");
    end_when(t, after);
    return get(t, answer);
}

static zend_class_entry *pin_class(translation *t, graft_value actual, zend_class_entry *guess)
{
    if (constant_pointer(t, actual))
        return constant_pointer(t, actual);
    if (!guess || !unit_may_keep_class(t->root, guess))
        return NULL;
    require(t, op2(t, GRAFT_EQ, actual, pointer(t, guess)), "a name stands for another class now");
    return guess;
}

static zend_class_entry *recorded_class(translation *t)
{
    graft_fact facts[GRAFT_FACTS];
    bool is_single = graft->facts(t->unit->function, t->pc, CLASSES, facts) == 1;
    return is_single ? (zend_class_entry *)(uintptr_t)facts[0].value : NULL;
}

/* PHP has a cell of its own for most names of classes, which it fills as it loads them. Returns 0 if this one
 * has none. */
static graft_value cached_class(translation *t, const zend_string *name)
{
    if (!ZSTR_HAS_CE_CACHE(name))
        return 0;
    graft_value count = load(t, GRAFT_PTR, vm_global(t, &CG(map_ptr_last)), 0, GLOBALS);
    graft_value is_mapped = op2k(t, GRAFT_UGT, count, (GC_REFCOUNT(name) - 1) / sizeof(void *));
    graft_value base = load(t, GRAFT_PTR, vm_global(t, &CG(map_ptr_base)), 0, GLOBALS);
    return load(t, GRAFT_PTR,
                pick(t, is_mapped, op2k(t, GRAFT_ADD, base, GC_REFCOUNT(name)), pointer(t, &missing_element)),
                0, GLOBALS);
}

static zend_class_entry *named_class(translation *t, const zval *names)
{
    query asked = query_of(t, ASK_CLASS, Z_STR(names[1]));
    zend_class_entry *guess = guess_at(t, &asked);
    /* No request can declare the name of an internal one. */
    if (!guess || !t->root->is_persistent ||
        (guess->type == ZEND_INTERNAL_CLASS && zend_string_equals_ci(guess->name, Z_STR(names[0]))))
        return guess;
    graft_value cached = cached_class(t, Z_STR(names[0]));
    if (!cached)
        return pin_class(t, ask(t, ASK_CLASS, asked.subject), guess);
    graft_block after = when(t, op2(t, GRAFT_NE, cached, pointer(t, guess)), GRAFT_UNLIKELY);
    graft_value actual = CALL(t, LOOK_UP_NAME, pointer(t, lookup_of(t, &asked)));
    expect(t, op2k(t, GRAFT_NE, actual, 0), "a name is not loaded yet in this request");
    pin_class(t, actual, guess);
    end_when(t, after);
    return guess;
}

zend_class_entry *class_operand(translation *t, uint8_t kind, znode_op operand)
{
    zend_class_entry *scope = t->unit->scope;
    if (kind == IS_CONST)
        return named_class(t, RT_CONSTANT(t->opline, operand));
    if (kind != IS_UNUSED) {
        graft_value held = graft->slot_payload(t->builder, slot_of(t, operand));
        return pin_class(t, convert(t, GRAFT_TRUNC, GRAFT_PTR, held), recorded_class(t));
    }
    switch (scope ? operand.num & ZEND_FETCH_CLASS_MASK : ZEND_FETCH_CLASS_DEFAULT) {
    case ZEND_FETCH_CLASS_SELF: return scope;
    case ZEND_FETCH_CLASS_PARENT: return scope->parent;
    case ZEND_FETCH_CLASS_STATIC:
        return called_scope(t) ? pin_class(t, called_scope(t), recorded_class(t)) : NULL;
    default: return NULL;
    }
}

graft_value class_as_value(translation *t, channel which)
{
    if (operand_kind(t, which) == IS_CONST)
        return 0;
    if (operand_kind(t, which) != IS_UNUSED)
        return convert(t, GRAFT_TRUNC, GRAFT_PTR, graft->slot_payload(t->builder, operand_slot(t, which)));
    uint32_t kind = (which == FIRST ? t->opline->op1 : t->opline->op2).num & ZEND_FETCH_CLASS_MASK;
    return kind == ZEND_FETCH_CLASS_STATIC ? called_scope(t) : 0;
}

graft_value varying_class(translation *t)
{
    return saw(t, SAW_FOUND_BY_NAME) && !saw(t, SAW_NOT_FOUND_BY_NAME) ? class_as_value(t, FIRST) : 0;
}

static bool conform_object(translation *t, value object, const zend_type *declared,
                           const zend_property_info *property, channel classes)
{
    uint32_t mask = ZEND_TYPE_PURE_MASK(*declared);
    if (ZEND_TYPE_IS_COMPLEX(*declared) || (mask & MAY_BE_CALLABLE))
        ask_about(t, object, classes, property ? ASK_ASSIGNED : ASK_ARGUMENT,
                  property ? (const void *)property : declared);
    else if ((mask & MAY_BE_STATIC) && called_scope(t))
        require(t, op2(t, GRAFT_EQ, class_of(t, object), called_scope(t)),
                "a result is not of the called class");
    else
        return false;
    return true;
}

bool conform(translation *t, value *checked, const zend_type *declared, const zend_property_info *property,
             channel classes)
{
    uint32_t mask = ZEND_TYPE_PURE_MASK(*declared);
    if (!ZEND_TYPE_IS_SET(*declared) || (mask & MAY_BE_ANY) == MAY_BE_ANY)
        return true;
    graft_value is_listed = type_is_in(t, *checked, mask);
    if (checked->type == TYPE_ANY && ZEND_TYPE_IS_COMPLEX(*declared)) {
        graft_block after = when(t, negation(t, is_listed), GRAFT_EVEN);
        require(t, has_type(t, checked->tag, TYPE_OBJECT), "a value does not have its declared type");
        conform_object(t, *checked, declared, property, classes);
        end_when(t, after);
        return true;
    }
    if (!is_false(t, is_listed)) {
        require(t, is_listed, "a value does not have its declared type");
        return true;
    }
    if (checked->type == TYPE_INTEGER && (mask & MAY_BE_DOUBLE)) {
        uint32_t temporary = checked->temporary;
        *checked = scalar(t, TYPE_FLOAT, as_float(t, *checked));
        checked->temporary = temporary;
        return true;
    }
    return checked->type == TYPE_OBJECT && conform_object(t, *checked, declared, property, classes);
}
