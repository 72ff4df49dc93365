/* Declared properties, static ones, instanceof and new. */
#include "hosts/php/runtime/objects.h"
#include "hosts/php/runtime/arrays.h"
#include "hosts/php/runtime/properties.h"
#include "hosts/php/translate/arrays.h"
#include "hosts/php/translate/calls.h"
#include "hosts/php/translate/classes.h"
#include "hosts/php/translate/control.h"
#include "hosts/php/translate/frames.h"
#include "hosts/php/translate/helpers.h"
#include "hosts/php/translate/interrupts.h"
#include "hosts/php/translate/oplines.h"
#include "hosts/php/translate/ownership.h"
#include "hosts/php/translate/places.h"
#include "hosts/php/translate/strings.h"
#include "hosts/php/translate/values.h"

/* An object with more properties than these gets its defaults from a helper. */
#define MAX_INLINE_PROPERTIES 24
#define MAX_BASELINE_PROPERTIES 3

static value read_data(translation *t, access_kind kind)
{
    return kind == ASSIGNS    ? read_operand(t, DATA, MOVING)
           : kind == MODIFIES ? read_change(t)
                              : scalar(t, TYPE_NULL, 0);
}

static bool may_set(translation *t, const zend_property_info *property)
{
    uint32_t restrictions = ZEND_ACC_READONLY;
#ifdef ZEND_ACC_PPP_SET_MASK
    restrictions |= ZEND_ACC_PPP_SET_MASK;
#endif
    return !(property->flags & restrictions) || property->ce == t->unit->scope;
}

static void require_defined(translation *t, place property)
{
    require(t, op2k(t, GRAFT_NE, load_tag(t, property), IS_UNDEF), "a property is not initialised");
}

/* A typed property that was never set is flagged so; one that was unset may have a magic method. */
static bool initialise(translation *t, place property, value assigned)
{
    size_t flags = property.offset + offsetof(zval, u2.extra);
    if (!ZEND_TYPE_IS_SET(property.property->type))
        return false;
    if (decide(t, op2k(t, GRAFT_EQ, load_tag(t, property), IS_UNDEF), true, saw_any_type(t, TARGET),
               "a property is set again")) {
        require(t, op2k(t, GRAFT_EQ, load(t, GRAFT_I32, property.address, flags, EXTRAS), IS_PROP_UNINIT),
                "a property was unset");
        if (!conform(t, &assigned, &property.property->type, property.property, DATA_CLASSES))
            return false;
        store(t, property.address, flags, i32(t, 0), EXTRAS);
        return fill(t, property, assigned);
    }
    return !(property.property->flags & ZEND_ACC_READONLY) &&
           assign_to(t, follow_reference(t, property, true), assigned);
}

/* The VM must check the type of a property that a write would turn into an array or a reference. */
static bool fetch_for_writing(translation *t, place property)
{
    bool wants_reference = (t->opline->extended_value & ZEND_FETCH_OBJ_FLAGS) == ZEND_FETCH_REF;
    graft_value tag = load_tag(t, property);
    if (!ZEND_TYPE_IS_SET(property.property->type))
        require_defined(t, property);
    else if (saw(t, SAW_TARGET_REFERENCE))
        require(t, has_type(t, tag, TYPE_REFERENCE), "a property is no longer a reference");
    else if (wants_reference)
        return false;
    else if (single_type(t, TARGET) >= TYPE_STRING)
        read_place(t, property);
    else
        require(t, op2k(t, GRAFT_UGE, tag, IS_STRING), "a property holds no array");
    return produce_indirection(t, property);
}

static bool access_property(translation *t, place property, access_kind kind, value data)
{
    /* What is written through a readonly property is the object that it holds. */
    if (kind == FETCHES && (property.property->flags & ZEND_ACC_READONLY) &&
        single_type(t, TARGET) == TYPE_OBJECT && !(t->opline->extended_value & ZEND_FETCH_OBJ_FLAGS) &&
        !saw(t, SAW_TARGET_REFERENCE))
        kind = READS;
    if (kind >= FETCHES && !may_set(t, property.property))
        return false;
    if (saw(t, SAW_MISSING))
        return t->opcode == ZEND_ASSIGN_OBJ && initialise(t, property, data);
    if (kind >= FETCHES && (property.property->flags & ZEND_ACC_READONLY))
        return false;
    if (kind == FETCHES)
        return fetch_for_writing(t, property);
    if (kind == TESTS || (kind == ASSIGNS && single_type(t, TARGET) == TYPE_ANY))
        require_defined(t, property);
    property = follow_reference(t, property, kind >= ASSIGNS);
    if (kind != READS)
        return kind == TESTS     ? conclude_isset(t, property)
               : kind == ASSIGNS ? assign_to(t, property, data)
                                 : modify(t, property, data);
    value result = read_place(t, property);
    drop_operands(t);
    return produce(t, result);
}

static value read_object(translation *t, access_kind kind)
{
    if (operand_kind(t, FIRST) == IS_UNUSED)
        return this_object(t);
    place holder;
    t->has_container = true;
    if (kind >= FETCHES && operand_kind(t, FIRST) == IS_VAR &&
        narrow_slot(t, operand_slot(t, FIRST), FIRST, 0) == TYPE_INDIRECT)
        return locate_first(t, &holder, false) ? read_exactly(t, holder) : scalar(t, TYPE_UNDEFINED, 0);
    return read_operand(t, FIRST, EXACTLY | (kind == TESTS || t->opcode == ZEND_FETCH_OBJ_IS ? QUIETLY : 0));
}

static uintptr_t property_in(translation *t, zend_class_entry *type, const void *name)
{
    return (uintptr_t)find_property(type, (zend_string *)name, t->unit->scope);
}

/* A method's own class decides the place and type of a property of $this, whatever the subclass. */
static const zend_property_info *property_of_this(translation *t, zend_string *name)
{
    const zend_property_info *found =
        is_method(t) ? find_property(t->unit->scope, name, t->unit->scope) : NULL;
#if PHP_VERSION_ID >= 80400
    /* But a subclass may add hooks. */
    if (found && !(found->flags & (ZEND_ACC_PRIVATE | ZEND_ACC_FINAL))) {
        if (t->has_failed || t->unit->scope->num_hooked_props)
            return NULL;
        graft_value hooked = load_fixed(t, GRAFT_I32, class_of(t, this_object(t)),
                                        offsetof(zend_class_entry, num_hooked_props));
        require(t, op2k(t, GRAFT_EQ, hooked, 0), "a subclass has property hooks");
    }
#endif
    return found;
}

static uintptr_t is_untyped_in(translation *t, zend_class_entry *type, const void *name)
{
    const zend_property_info *found = find_property(type, (zend_string *)name, t->unit->scope);
    return found && !ZEND_TYPE_IS_SET(found->type);
}

static uintptr_t is_undeclared_in(translation *t, zend_class_entry *type, const void *name)
{
    (void)t;
    return is_dynamic_property(type, (zend_string *)name);
}

/* Guards which declaration the object's class has, if the recorded classes all have the same. */
static const zend_property_info *declaration_in(translation *t, value object, zend_string *name)
{
    uintptr_t agreed = agree_on_class(t, object, CLASSES, property_in, name);
    if (!agreed && (agreed = recorded_view(t, CLASSES, property_in, name)))
        require(t, op2(t, GRAFT_EQ, look_up(t, object, ASK_DECLARATION, NULL), pointer(t, (void *)agreed)),
                "an object has another class now");
    return (const zend_property_info *)agreed;
}

static bool access_untyped(translation *t, place property, access_kind kind, value data)
{
    static const zend_property_info untyped;
    property.property = &untyped;
    return access_property(t, property, kind, data);
}

static bool access_dynamic(translation *t, value object, const zval *name, access_kind kind, value data)
{
    if (!agree_on_class(t, object, CLASSES, is_undeclared_in, Z_STR_P(name)))
        return false;
    graft_value table = load(t, GRAFT_PTR, object.payload, offsetof(zend_object, properties), TABLES);
    require(t, op2k(t, GRAFT_NE, table, 0), "an object has no dynamic properties");
    if (kind >= FETCHES)
        require(t, op2k(t, GRAFT_EQ, count_of(t, table), 1), "an object shares its properties with an array");
    return access_untyped(t, find_element(t, table, constant_value(t, name), false), kind, data);
}

static bool access_by_name(translation *t, value object, value name, access_kind kind, value data)
{
    graft_value found =
        CALL(t, FIND_PROPERTY, object.payload, name.payload, pointer(t, t->unit->scope), i32(t, kind));
    if (!decide(t, op2k(t, GRAFT_NE, found, 0), true, saw(t, SAW_NOT_FOUND_BY_NAME),
                "a property needs more than finding now"))
        return false;
    if (kind == TESTS)
        return conclude_isset(t, follow_reference(t, heap_place(found, 0, PROPERTIES | ELEMENTS), false));
    if (kind != ASSIGNS || !saw(t, SAW_MISSING))
        return access_untyped(t, heap_place(found, 0, PROPERTIES | ELEMENTS), kind, data);
    prepare_allocation(t);
    graft_variable address = variable_of(t, found);
    graft_block after = when(t, op2(t, GRAFT_EQ, found, pointer(t, &missing_element)), GRAFT_EVEN);
    set(t, address, CALL(t, ADD_PROPERTY, object.payload, name.payload));
    end_when(t, after);
    return assign_to(t, follow_reference(t, heap_place(get(t, address), 0, PROPERTIES | ELEMENTS), true),
                     data);
}

bool translate_property(translation *t)
{
    access_kind kind = kind_of_access(t->opcode);
    value given_name = read_operand(t, SECOND, EXACTLY);
    if (given_name.type != TYPE_STRING || (operand_kind(t, SECOND) != IS_CONST && !saw(t, SAW_FOUND_BY_NAME)))
        return false;
    t->has_key = true;
    value data = read_data(t, kind), object = read_object(t, kind);
    if (object.type == TYPE_NULL && (kind == TESTS || t->opcode == ZEND_FETCH_OBJ_IS)) {
        drop_operands(t);
        return kind == TESTS ? conclude(t, i32(t, t->opline->extended_value & ZEND_ISEMPTY))
                             : produce(t, scalar(t, TYPE_NULL, 0));
    }
    if (object.type != TYPE_OBJECT || !is_usable(data))
        return false;

    if (saw(t, SAW_FOUND_BY_NAME))
        return access_by_name(t, object, given_name, kind, data);
    const zval *name = RT_CONSTANT(t->opline, t->opline->op2);
    if (saw(t, SAW_DYNAMIC_PROPERTY))
        return access_dynamic(t, object, name, kind, data);

    const zend_property_info *declared =
        operand_kind(t, FIRST) == IS_UNUSED ? property_of_this(t, Z_STR_P(name)) : NULL;
    if (!declared)
        declared = declaration_in(t, object, Z_STR_P(name));
    if (declared) {
        place property =
            heap_place(object.payload, declared->offset, PROPERTY(OBJ_PROP_TO_NUM(declared->offset)));
        property.property = declared;
        return access_property(t, property, kind, data);
    }
    if (kind >= FETCHES && !recorded_view(t, CLASSES, is_untyped_in, Z_STR_P(name)))
        return false;
    graft_value offset = look_up(t, object, kind >= FETCHES ? ASK_UNTYPED_PROPERTY : ASK_PROPERTY, NULL);
    return access_untyped(t, heap_place(op2(t, GRAFT_ADD, object.payload, offset), 0, PROPERTIES), kind,
                          data);
}

/* For static:: with several classes. One that declares the property again must give it the same type. */
static bool access_inherited_static(translation *t, zend_string *name, access_kind kind, value data)
{
    bool is_of_called_class = operand_kind(t, SECOND) == IS_UNUSED && t->unit->scope &&
                              (t->opline->op2.num & ZEND_FETCH_CLASS_MASK) == ZEND_FETCH_CLASS_STATIC;
    const zend_property_info *declared =
        is_of_called_class ? zend_hash_find_ptr(&t->unit->scope->properties_info, name) : NULL;
    graft_value type = declared && (declared->flags & (ZEND_ACC_STATIC | ZEND_ACC_PRIVATE)) == ZEND_ACC_STATIC
                           ? called_scope(t)
                           : 0;
    if (!type)
        return false;
    place property = heap_place(look_up_in(t, type, ASK_STATIC_MEMBER, NULL), 0, ELEMENTS);
    property.property = declared;
    return access_property(t, property, kind, data);
}

bool translate_static_property(translation *t)
{
    access_kind kind = kind_of_access(t->opcode);
    const zval *name = RT_CONSTANT(t->opline, t->opline->op1);
    if (operand_kind(t, FIRST) != IS_CONST || Z_TYPE_P(name) != IS_STRING)
        return false;
    value data = read_data(t, kind);
    zend_class_entry *type = class_operand(t, t->opline->op2_type, t->opline->op2);
    if (!type)
        return is_usable(data) && access_inherited_static(t, Z_STR_P(name), kind, data);
    graft_value address = is_usable(data) ? ask(t, ASK_STATIC_PROPERTY, type) : 0;
    if (!address)
        return false;
    place property = heap_place(address, 0, ELEMENTS);
    property.property = zend_hash_find_ptr(&type->properties_info, Z_STR_P(name));
    return property.property && access_property(t, property, kind, data);
}

/* The class is `varying` if that is not 0, else `type` if that is not NULL, else the one that the opline
 * names. */
static graft_value is_instance(translation *t, value object, zend_class_entry *type, graft_value varying)
{
    return varying ? CALL(t, IS_SUBTYPE, class_of(t, object), varying)
                   : op2k(t, GRAFT_EQ, ask_about(t, object, CLASSES, ASK_INSTANCE, type), IS_INSTANCE);
}

bool translate_instanceof(translation *t)
{
    value tested = read_operand(t, FIRST, 0);
    if (!is_usable(tested))
        return false;
    bool is_named = operand_kind(t, SECOND) == IS_CONST;
    graft_value varying = class_as_value(t, SECOND);
    zend_class_entry *type = is_named || varying ? NULL : class_operand(t, IS_UNUSED, t->opline->op2);
    if (!is_named && !varying && !type)
        return false;
    graft_variable answer =
        variable_of(t, tested.type == TYPE_OBJECT ? is_instance(t, tested, type, varying) : i32(t, 0));
    if (tested.type == TYPE_ANY) {
        graft_block after = when(t, has_type(t, tested.tag, TYPE_OBJECT), GRAFT_EVEN);
        set(t, answer, is_instance(t, tested, type, varying));
        end_when(t, after);
    }
    drop(t, tested);
    if (operand_kind(t, SECOND) == IS_VAR)
        forget_slot(t, operand_slot(t, SECOND));
    return conclude(t, get(t, answer));
}

bool translate_class_name(translation *t)
{
    value object = read_operand(t, FIRST, EXACTLY);
    if (object.type != TYPE_OBJECT)
        return false;
    value name =
        new_string(t, load_fixed(t, GRAFT_PTR, class_of(t, object), offsetof(zend_class_entry, name)));
    name.mark = BORROWED;
    drop(t, object);
    return produce(t, name);
}

/* The class of an object, or the one that a string names. */
bool translate_class_value(translation *t)
{
    if (operand_kind(t, SECOND) == IS_UNUSED || operand_kind(t, SECOND) == IS_CONST)
        return false;
    value given = read_operand(t, SECOND, EXACTLY);
    if (given.type != TYPE_OBJECT && given.type != TYPE_STRING)
        return false;
    if (given.type == TYPE_STRING)
        prepare_allocation(t);
    graft_value type = given.type == TYPE_OBJECT ? class_of(t, given) : CALL(t, FIND_CLASS, given.payload);
    if (given.type == TYPE_STRING)
        require(t, op2k(t, GRAFT_NE, type, 0), "a class is not loaded yet");
    drop(t, given);
    return produce(t, scalar(t, TYPE_POINTER, type));
}

static bool can_make(translation *t, const zend_class_entry *type)
{
    const uint32_t unfit = ZEND_ACC_INTERFACE | ZEND_ACC_TRAIT | ZEND_ACC_IMPLICIT_ABSTRACT_CLASS |
                           ZEND_ACC_EXPLICIT_ABSTRACT_CLASS | ZEND_ACC_ENUM;
    if ((type->ce_flags & unfit) || (type->type != ZEND_USER_CLASS && type != zend_standard_class_def) ||
        !is_plain_class(type))
        return false;
    const zend_function *constructor = type->constructor;
    if (!constructor)
        return t->opline->extended_value == 0 && t->opline[1].opcode == ZEND_DO_FCALL;
    return ((constructor->common.fn_flags & ZEND_ACC_PUBLIC) ||
            constructor->common.scope == t->unit->scope) &&
           unit_may_keep_function(t->root, constructor);
}

static graft_value make_inline(translation *t, zend_class_entry *type)
{
    graft_value object = CALL(t, NEW_OBJECT, pointer(t, type),
                              word(t, (int64_t)(sizeof(zend_object) + zend_object_properties_size(type))));
    for (int i = 0; i < type->default_properties_count; i++) {
        const zval *initial = &CE_DEFAULT_PROPERTIES_TABLE(type)[i];
        place property = heap_place(object, OBJ_PROP_TO_OFFSET(i), PROPERTY(i));
        store_value(t, property, own(t, constant_value(t, initial)));
        store(t, object, property.offset + offsetof(zval, u2.extra), i32(t, Z_PROP_FLAG_P(initial)), EXTRAS);
    }
    if (type->ce_flags & ZEND_ACC_USE_GUARDS) {
        size_t guards = OBJ_PROP_TO_OFFSET(type->default_properties_count);
        store_value(t, heap_place(object, guards, PROPERTIES), scalar(t, TYPE_UNDEFINED, 0));
        store(t, object, guards + offsetof(zval, u2.extra), i32(t, 0), EXTRAS);
    }
    return object;
}

static value make_object(translation *t, zend_class_entry *type)
{
    bool is_small =
        type->default_properties_count <= (t->is_baseline ? MAX_BASELINE_PROPERTIES : MAX_INLINE_PROPERTIES);
    prepare_allocation(t);
    graft_value object = is_small && has_fixed_defaults(t, type)
                             ? make_inline(t, type)
                             : CALL(t, NEW_WITH_DEFAULTS, pointer(t, type));
    remember(t, (origin){.pointer = object, .type = type});
    return counted(t, TYPE_OBJECT, object, OWNED);
}

bool translate_clone(translation *t)
{
    value original = operand_kind(t, FIRST) == IS_UNUSED ? this_object(t) : read_operand(t, FIRST, EXACTLY);
    if (original.type != TYPE_OBJECT || !decide(t, CALL(t, CLONES_PLAINLY, original.payload), saw(t, SAW_YES),
                                                saw(t, SAW_NO), "an object is cloned in another way now"))
        return false;
    prepare_allocation(t);
    value copy = counted(t, TYPE_OBJECT, CALL(t, CLONE, original.payload), OWNED);
    drop(t, original);
    return produce(t, copy);
}

/* The result keeps the object alive during its constructor, which so is only lent it. */
bool translate_new(translation *t)
{
    zend_class_entry *type = class_operand(t, t->opline->op1_type, t->opline->op1);
    if (!type || !can_make(t, type))
        return false;
    /* Each request works out anew the defaults that name constants. */
    if (!has_fixed_defaults(t, type) && !decide(t, CALL(t, HAS_DEFAULTS, pointer(t, type)), true, true, NULL))
        return false;
    value object = make_object(t, type);
    set_result(t, object);
    if (type->constructor)
        begin_call(t, scalar(t, TYPE_POINTER, pointer(t, type->constructor)),
                   counted(t, TYPE_OBJECT, object.payload, LENT),
                   i32(t, ZEND_CALL_HAS_THIS | ZEND_CALL_RELEASE_THIS));
    else
        go_to(t, t->pc + 2);
    return true;
}
