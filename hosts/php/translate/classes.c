/* Guards on classes, and the answers to queries as constants or through inline caches. This is the only part
 * of the translator that hears what names stand for in the request. It gives persistent code a load from a
 * cache, or a guess under a guard, and never the answer itself. */
#include "hosts/php/runtime/inline_cache.h"
#include "hosts/php/translate/translate.h"
#include "hosts/php/vm/names.h"

/* More classes than this are told apart through a table. */
#define MAX_COMPARED_CLASSES 3

graft_value class_of(value object)
{
    zend_class_entry *known = object.exact_class ? object.exact_class : origin_of(object.payload).type;
    return known ? pointer(known) : load_fixed(GRAFT_PTR, pointer_of(object), offsetof(zend_object, ce));
}

static query query_of(question what, const void *subject)
{
    return (query){what, here.opline, here.unit->scope, subject};
}

/* A cache ends with its oplines, or sooner if its subject may be the request's. */
static graft_value cache_for(const query *asked)
{
    unit *owner = here.unit->is_lasting && !here.root->is_lasting ? here.root : here.unit;
    inline_cache *cache = inline_cache_for(&owner->caches, asked, owner->is_lasting);
    if (!cache)
        graft->give_up(here.builder, "out of memory");
    return pointer(cache);
}

graft_value ask(question what, const void *subject)
{
    query asked = query_of(what, subject);
    uintptr_t now = request_answer(&asked, NULL);
    if (!now || !here.root->is_lasting)
        return now ? pointer((void *)now) : 0;
    graft_value cache = cache_for(&asked), running = name_may_fall_back(&asked) ? current_function() : 0;
    graft_variable answer =
        variable_of(load(GRAFT_PTR, cache, offsetof(inline_cache, first_entries[0].answer), LOOKUPS));
    graft_block after = when(op2k(GRAFT_EQ, get(answer), 0), GRAFT_UNLIKELY);
    set(answer, running ? CALL(FILL_UNQUALIFIED, cache, running) : CALL(FILL_CACHE, cache, word(0)));
    expect(op2k(GRAFT_NE, get(answer), 0), "a name is not loaded yet in this request");
    end_when(after);
    return get(answer);
}

graft_value named_function(void)
{
    query asked = query_of(ASK_FUNCTION, NULL);
    const zend_function *guess = (const zend_function *)request_answer(&asked, NULL);
    if (!guess || !unit_may_keep_function(here.root, guess))
        return ask(ASK_FUNCTION, NULL);
    /* No request can declare the name of an internal function. */
    if (guess->type != ZEND_INTERNAL_FUNCTION || here.opcode != ZEND_INIT_FCALL)
        require(op2(GRAFT_EQ, ask(ASK_FUNCTION, NULL), pointer(guess)),
                "a name stands for another function now");
    return pointer(guess);
}

bool has_fixed_defaults(const zend_class_entry *type)
{
    return here.root->is_lasting ? type->ce_flags & ZEND_ACC_CONSTANTS_UPDATED : is_ready_class(type);
}

uintptr_t recorded_view(channel classes, class_view *view, const void *subject)
{
    graft_fact facts[GRAFT_FACTS];
    uint32_t count = graft->facts(here.unit->function, here.pc, classes, facts);
    uintptr_t agreed = 0;
    for (uint32_t i = 0; i < MIN(count, GRAFT_FACTS); i++) {
        zend_class_entry *seen = (zend_class_entry *)(uintptr_t)facts[i].value;
        uintptr_t answer = seen ? view(seen, subject) : 0;
        if (!answer || (agreed && answer != agreed))
            return 0;
        agreed = answer;
    }
    return agreed;
}

/* Where thrifty code has met two classes it will meet more, and would only be compiled again. */
uintptr_t agree_on_class(value object, channel classes, class_view *view, const void *subject)
{
    graft_value type = class_of(object);
    if (constant_pointer(type))
        return view(constant_pointer(type), subject);
    graft_fact facts[GRAFT_FACTS];
    uint32_t count = graft->facts(here.unit->function, here.pc, classes, facts);
    bool is_few = !here.has_failed && count <= (here.is_thrifty ? 1 : MAX_COMPARED_CLASSES);
    uintptr_t agreed = is_few ? recorded_view(classes, view, subject) : 0;
    if (!agreed)
        return 0;
    graft_value matches = i32(0);
    for (uint32_t i = 0; i < count; i++)
        matches = op2(GRAFT_OR, matches, op2(GRAFT_EQ, type, pointer((void *)(uintptr_t)facts[i].value)));
    require(matches, "an object has another class now");
    return agreed;
}

static uintptr_t answer_for(zend_class_entry *type, const void *about)
{
    const query *asked = about;
    uintptr_t answer = here.root->is_lasting ? class_answer(asked, type) : request_answer(asked, type);
    bool may_keep = asked->what != ASK_METHOD || !answer || unit_may_keep_function(here.root, (void *)answer);
    return may_keep ? answer : 0;
}

graft_value ask_about(value object, channel classes, question what, const void *subject)
{
    query asked = query_of(what, subject);
    uintptr_t agreed = agree_on_class(object, classes, answer_for, &asked);
    return agreed ? pointer((void *)agreed) : look_up(object, what, subject);
}

graft_value look_up(value object, question what, const void *subject)
{
    query asked = query_of(what, subject);
    graft_value type = class_of(object), cache = cache_for(&asked);
    graft_value hash = op2k(GRAFT_MUL, convert(GRAFT_TRUNC, GRAFT_I32, type), (int32_t)CACHE_MULTIPLIER);
    graft_value way = op2(GRAFT_SHR, hash, load(GRAFT_I32, cache, offsetof(inline_cache, shift), LOOKUPS));
    graft_value entry = element_at(load(GRAFT_PTR, cache, offsetof(inline_cache, entries), LOOKUPS),
                                   widen(way), sizeof(cache_entry));
    graft_variable answer = variable_of(load(GRAFT_PTR, entry, offsetof(cache_entry, answer), LOOKUPS));
    graft_block after = when(
        op2(GRAFT_NE, load(GRAFT_PTR, entry, offsetof(cache_entry, type), LOOKUPS), type), GRAFT_UNLIKELY);
    set(answer, CALL(FILL_CACHE, cache, type));
    if (what != ASK_INSTANCE)
        require(op2k(GRAFT_NE, get(answer), 0), "a class has no such member, or not the declared type");
    end_when(after);
    return get(answer);
}

static zend_class_entry *pin_class(graft_value actual, zend_class_entry *guess)
{
    if (constant_pointer(actual))
        return constant_pointer(actual);
    if (!guess || !unit_may_keep_class(here.root, guess))
        return NULL;
    require(op2(GRAFT_EQ, actual, pointer(guess)), "a name stands for another class now");
    return guess;
}

static zend_class_entry *recorded_class(void)
{
    graft_fact facts[GRAFT_FACTS];
    bool is_single = graft->facts(here.unit->function, here.pc, CLASSES, facts) == 1;
    return is_single ? (zend_class_entry *)(uintptr_t)facts[0].value : NULL;
}

zend_class_entry *class_operand(uint8_t kind, znode_op operand)
{
    zend_class_entry *scope = here.unit->scope;
    if (kind == IS_CONST) {
        query asked = query_of(ASK_CLASS, Z_STR(RT_CONSTANT(here.opline, operand)[1]));
        zend_class_entry *guess = (zend_class_entry *)request_answer(&asked, NULL);
        return guess && unit_may_keep_class(here.root, guess)
                   ? pin_class(ask(ASK_CLASS, asked.subject), guess)
                   : NULL;
    }
    if (kind != IS_UNUSED) {
        graft_value held = graft->slot_payload(here.builder, slot_of(operand));
        return pin_class(convert(GRAFT_TRUNC, GRAFT_PTR, held), recorded_class());
    }
    switch (scope ? operand.num & ZEND_FETCH_CLASS_MASK : ZEND_FETCH_CLASS_DEFAULT) {
    case ZEND_FETCH_CLASS_SELF: return scope;
    case ZEND_FETCH_CLASS_PARENT: return scope->parent;
    case ZEND_FETCH_CLASS_STATIC: return called_scope() ? pin_class(called_scope(), recorded_class()) : NULL;
    default: return NULL;
    }
}

static bool conform_object(value object, const zend_type *declared, const zend_property_info *property,
                           channel classes)
{
    uint32_t mask = ZEND_TYPE_PURE_MASK(*declared);
    if (ZEND_TYPE_IS_COMPLEX(*declared) || (mask & MAY_BE_CALLABLE))
        ask_about(object, classes, property ? ASK_ASSIGNED : ASK_ARGUMENT,
                  property ? (const void *)property : declared);
    else if ((mask & MAY_BE_STATIC) && called_scope())
        require(op2(GRAFT_EQ, class_of(object), called_scope()), "a result is not of the called class");
    else
        return false;
    return true;
}

bool conform(value *checked, const zend_type *declared, const zend_property_info *property, channel classes)
{
    uint32_t mask = ZEND_TYPE_PURE_MASK(*declared);
    if (!ZEND_TYPE_IS_SET(*declared) || (mask & MAY_BE_ANY) == MAY_BE_ANY)
        return true;
    graft_value is_listed = type_is_in(*checked, mask);
    if (checked->type == TYPE_ANY && ZEND_TYPE_IS_COMPLEX(*declared)) {
        graft_block after = when(negation(is_listed), GRAFT_EVEN);
        require(has_type(checked->tag, TYPE_OBJECT), "a value does not have its declared type");
        conform_object(*checked, declared, property, classes);
        end_when(after);
        return true;
    }
    if (!is_false(is_listed)) {
        require(is_listed, "a value does not have its declared type");
        return true;
    }
    if (checked->type == TYPE_INTEGER && (mask & MAY_BE_DOUBLE)) {
        uint32_t temporary = checked->temporary;
        *checked = scalar(TYPE_FLOAT, as_float(*checked));
        checked->temporary = temporary;
        return true;
    }
    return checked->type == TYPE_OBJECT && conform_object(*checked, declared, property, classes);
}
