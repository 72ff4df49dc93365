/* Declared properties, static ones, instanceof and new. */
#include "hosts/php/runtime/runtime.h"
#include "hosts/php/translate/translate.h"

/* An object with more properties than this is made by the stock handler. */
#define MAX_INLINE_PROPERTIES 24

typedef enum access { READS, TESTS, FETCHES, ASSIGNS, MODIFIES } access_kind;

static access_kind kind_of_access(void)
{
    switch (here.opcode) {
    case ZEND_FETCH_OBJ_R:
    case ZEND_FETCH_OBJ_IS:
    case ZEND_FETCH_STATIC_PROP_R:
    case ZEND_FETCH_STATIC_PROP_IS: return READS;
    case ZEND_ISSET_ISEMPTY_PROP_OBJ:
    case ZEND_ISSET_ISEMPTY_STATIC_PROP: return TESTS;
    case ZEND_FETCH_OBJ_W:
    case ZEND_FETCH_OBJ_RW:
    case ZEND_FETCH_OBJ_UNSET:
    case ZEND_FETCH_STATIC_PROP_W:
    case ZEND_FETCH_STATIC_PROP_RW: return FETCHES;
    case ZEND_ASSIGN_OBJ:
    case ZEND_ASSIGN_STATIC_PROP: return ASSIGNS;
    default: return MODIFIES;
    }
}

static value read_data(access_kind kind)
{
    return kind == ASSIGNS    ? read_operand(DATA, MOVING)
           : kind == MODIFIES ? read_change()
                              : scalar(TYPE_NULL, 0);
}

static bool may_set(const zend_property_info *property)
{
    uint32_t restrictions = ZEND_ACC_READONLY;
#ifdef ZEND_ACC_PPP_SET_MASK
    restrictions |= ZEND_ACC_PPP_SET_MASK;
#endif
    return !(property->flags & restrictions) || property->ce == here.unit->scope;
}

static void require_defined(place property)
{
    require(op2k(GRAFT_NE, load_tag(property), IS_UNDEF), "a property is not initialised");
}

/* A typed property that was never set is flagged so; one that was unset may have a magic method. */
static bool initialise(place property, value assigned)
{
    size_t flags = property.offset + offsetof(zval, u2.extra);
    if (!ZEND_TYPE_IS_SET(property.property->type))
        return false;
    if (decide(op2k(GRAFT_EQ, load_tag(property), IS_UNDEF), true, saw_any_type(TARGET),
               "a property is set again")) {
        require(op2k(GRAFT_EQ, load(GRAFT_I32, property.address, flags, EXTRAS), IS_PROP_UNINIT),
                "a property was unset");
        if (!conform(&assigned, &property.property->type, property.property, DATA_CLASSES))
            return false;
        store(property.address, flags, i32(0), EXTRAS);
        return fill(property, assigned);
    }
    return !(property.property->flags & ZEND_ACC_READONLY) &&
           assign_to(follow_reference(property, true), assigned);
}

/* The VM must check the type of a property that a write would turn into an array or a reference. */
static bool fetch_for_writing(place property)
{
    bool wants_reference = (here.opline->extended_value & ZEND_FETCH_OBJ_FLAGS) == ZEND_FETCH_REF;
    graft_value tag = load_tag(property);
    if (!ZEND_TYPE_IS_SET(property.property->type))
        require_defined(property);
    else if (saw(SAW_TARGET_REFERENCE))
        require(has_type(tag, TYPE_REFERENCE), "a property is no longer a reference");
    else if (wants_reference)
        return false;
    else if (single_type(TARGET) >= TYPE_STRING)
        read_place(property);
    else
        require(op2k(GRAFT_UGE, tag, IS_STRING), "a property holds no array");
    return produce_indirection(property);
}

static bool access_property(place property, access_kind kind, value data)
{
    /* What is written through a readonly property is the object that it holds. */
    if (kind == FETCHES && (property.property->flags & ZEND_ACC_READONLY) &&
        single_type(TARGET) == TYPE_OBJECT && !(here.opline->extended_value & ZEND_FETCH_OBJ_FLAGS) &&
        !saw(SAW_TARGET_REFERENCE))
        kind = READS;
    if (kind >= FETCHES && !may_set(property.property))
        return false;
    if (saw(SAW_MISSING))
        return here.opcode == ZEND_ASSIGN_OBJ && initialise(property, data);
    if (kind >= FETCHES && (property.property->flags & ZEND_ACC_READONLY))
        return false;
    if (kind == FETCHES)
        return fetch_for_writing(property);
    if (kind == TESTS || (kind == ASSIGNS && single_type(TARGET) == TYPE_ANY))
        require_defined(property);
    property = follow_reference(property, kind >= ASSIGNS);
    if (kind != READS)
        return kind == TESTS     ? conclude_isset(property)
               : kind == ASSIGNS ? assign_to(property, data)
                                 : modify(property, data);
    value result = read_place(property);
    drop_operands();
    return produce(result);
}

static value read_object(access_kind kind)
{
    if (operand_kind(FIRST) == IS_UNUSED)
        return this_object();
    place holder;
    here.has_container = true;
    if (kind >= FETCHES && operand_kind(FIRST) == IS_VAR &&
        narrow_slot(operand_slot(FIRST), FIRST, 0) == TYPE_INDIRECT)
        return locate_first(&holder, false) ? read_exactly(holder) : scalar(TYPE_UNDEFINED, 0);
    return read_operand(FIRST, EXACTLY | (kind == TESTS || here.opcode == ZEND_FETCH_OBJ_IS ? QUIETLY : 0));
}

static uintptr_t property_in(zend_class_entry *type, const void *name)
{
    return (uintptr_t)find_property(type, (zend_string *)name, here.unit->scope);
}

/* A method's own class decides the place and type of a property of $this, whatever the subclass. */
static const zend_property_info *property_of_this(zend_string *name)
{
    const zend_property_info *found =
        is_method() ? find_property(here.unit->scope, name, here.unit->scope) : NULL;
#if PHP_VERSION_ID >= 80400
    /* But a subclass may add hooks. */
    if (found && !(found->flags & (ZEND_ACC_PRIVATE | ZEND_ACC_FINAL)))
        return NULL;
#endif
    return found;
}

static uintptr_t is_untyped_in(zend_class_entry *type, const void *name)
{
    const zend_property_info *found = find_property(type, (zend_string *)name, here.unit->scope);
    return found && !ZEND_TYPE_IS_SET(found->type);
}

static uintptr_t is_undeclared_in(zend_class_entry *type, const void *name)
{
    return is_dynamic_property(type, (zend_string *)name);
}

/* Guards which declaration the object's class has, if the recorded classes all have the same. */
static const zend_property_info *declaration_in(value object, zend_string *name)
{
    uintptr_t agreed = agree_on_class(object, CLASSES, property_in, name);
    if (!agreed && (agreed = recorded_view(CLASSES, property_in, name)))
        require(op2(GRAFT_EQ, look_up(object, ASK_DECLARATION, NULL), pointer((void *)agreed)),
                "an object has another class now");
    return (const zend_property_info *)agreed;
}

static bool access_untyped(place property, access_kind kind, value data)
{
    static const zend_property_info untyped;
    property.property = &untyped;
    return access_property(property, kind, data);
}

static bool access_dynamic(value object, const zval *name, access_kind kind, value data)
{
    if (!agree_on_class(object, CLASSES, is_undeclared_in, Z_STR_P(name)))
        return false;
    graft_value table = load(GRAFT_PTR, object.payload, offsetof(zend_object, properties), TABLES);
    require(op2k(GRAFT_NE, table, 0), "an object has no dynamic properties");
    if (kind >= FETCHES)
        require(op2k(GRAFT_EQ, count_of(table), 1), "an object shares its properties with an array");
    return access_untyped(find_element(table, constant_value(name), false), kind, data);
}

bool translate_property(void)
{
    access_kind kind = kind_of_access();
    const zval *name = RT_CONSTANT(here.opline, here.opline->op2);
    if (operand_kind(SECOND) != IS_CONST || Z_TYPE_P(name) != IS_STRING)
        return false;
    value data = read_data(kind), object = read_object(kind);
    if (object.type == TYPE_NULL && (kind == TESTS || here.opcode == ZEND_FETCH_OBJ_IS)) {
        drop_operands();
        return kind == TESTS ? conclude(i32(here.opline->extended_value & ZEND_ISEMPTY))
                             : produce(scalar(TYPE_NULL, 0));
    }
    if (object.type != TYPE_OBJECT || !is_usable(data))
        return false;

    if (saw(SAW_DYNAMIC_PROPERTY))
        return access_dynamic(object, name, kind, data);

    const zend_property_info *declared =
        operand_kind(FIRST) == IS_UNUSED ? property_of_this(Z_STR_P(name)) : NULL;
    if (!declared)
        declared = declaration_in(object, Z_STR_P(name));
    if (declared) {
        place property =
            heap_place(object.payload, declared->offset, PROPERTY(OBJ_PROP_TO_NUM(declared->offset)));
        property.property = declared;
        return access_property(property, kind, data);
    }
    if (kind >= FETCHES && !recorded_view(CLASSES, is_untyped_in, Z_STR_P(name)))
        return false;
    graft_value offset = look_up(object, kind >= FETCHES ? ASK_UNTYPED_PROPERTY : ASK_PROPERTY, NULL);
    return access_untyped(heap_place(op2(GRAFT_ADD, object.payload, offset), 0, PROPERTIES), kind, data);
}

bool translate_static_property(void)
{
    access_kind kind = kind_of_access();
    const zval *name = RT_CONSTANT(here.opline, here.opline->op1);
    if (operand_kind(FIRST) != IS_CONST || Z_TYPE_P(name) != IS_STRING)
        return false;
    value data = read_data(kind);
    zend_class_entry *type = class_operand(here.opline->op2_type, here.opline->op2);
    graft_value address = type && is_usable(data) ? ask(ASK_STATIC_PROPERTY, type) : 0;
    if (!address)
        return false;
    place property = heap_place(address, 0, ELEMENTS);
    property.property = zend_hash_find_ptr(&type->properties_info, Z_STR_P(name));
    return access_property(property, kind, data);
}

static graft_value is_instance(value object, zend_class_entry *type)
{
    return op2k(GRAFT_EQ, ask_about(object, CLASSES, ASK_INSTANCE, type), IS_INSTANCE);
}

bool translate_instanceof(void)
{
    value tested = read_operand(FIRST, 0);
    bool is_named = operand_kind(SECOND) == IS_CONST;
    bool is_static = !is_named && (here.opline->op2.num & ZEND_FETCH_CLASS_MASK) == ZEND_FETCH_CLASS_STATIC;
    if (!is_usable(tested) || operand_kind(SECOND) == IS_VAR || is_static)
        return false;
    zend_class_entry *type = is_named ? NULL : class_operand(IS_UNUSED, here.opline->op2);
    if (!is_named && !type)
        return false;
    graft_variable answer = variable_of(tested.type == TYPE_OBJECT ? is_instance(tested, type) : i32(0));
    if (tested.type == TYPE_ANY) {
        graft_block after = when(has_type(tested.tag, TYPE_OBJECT), GRAFT_EVEN);
        set(answer, is_instance(tested, type));
        end_when(after);
    }
    drop(tested);
    return conclude(get(answer));
}

bool translate_class_name(void)
{
    value object = read_operand(FIRST, EXACTLY);
    if (object.type != TYPE_OBJECT)
        return false;
    value name = new_string(load_fixed(GRAFT_PTR, class_of(object), offsetof(zend_class_entry, name)));
    name.mark = BORROWED;
    drop(object);
    return produce(name);
}

static bool can_make_inline(const zend_class_entry *type)
{
    const uint32_t unfit = ZEND_ACC_INTERFACE | ZEND_ACC_TRAIT | ZEND_ACC_IMPLICIT_ABSTRACT_CLASS |
                           ZEND_ACC_EXPLICIT_ABSTRACT_CLASS | ZEND_ACC_ENUM;
    if ((type->ce_flags & unfit) || type->type != ZEND_USER_CLASS || !is_plain_class(type) ||
        !has_fixed_defaults(type) || type->default_properties_count > MAX_INLINE_PROPERTIES)
        return false;
    const zend_function *constructor = type->constructor;
    if (!constructor)
        return here.opline->extended_value == 0 && here.opline[1].opcode == ZEND_DO_FCALL;
    return ((constructor->common.fn_flags & ZEND_ACC_PUBLIC) ||
            constructor->common.scope == here.unit->scope) &&
           unit_may_keep_function(here.root, constructor) &&
           !here.unit->shape.oplines[here.pc + 1].call->is_real;
}

static value make_object(zend_class_entry *type)
{
    prepare_allocation();
    object_allocator *allocate =
        object_allocator_for(sizeof(zend_object) + zend_object_properties_size(type));
    graft_value object = CALL(NEW_OBJECT, pointer(type), pointer((void *)allocate));
    for (int i = 0; i < type->default_properties_count; i++) {
        const zval *initial = &CE_DEFAULT_PROPERTIES_TABLE(type)[i];
        place property = heap_place(object, OBJ_PROP_TO_OFFSET(i), PROPERTY(i));
        store_value(property, own(constant_value(initial)));
        store(object, property.offset + offsetof(zval, u2.extra), i32(Z_PROP_FLAG_P(initial)), EXTRAS);
    }
    if (type->ce_flags & ZEND_ACC_USE_GUARDS) {
        size_t guards = OBJ_PROP_TO_OFFSET(type->default_properties_count);
        store_value(heap_place(object, guards, PROPERTIES), scalar(TYPE_UNDEFINED, 0));
        store(object, guards + offsetof(zval, u2.extra), i32(0), EXTRAS);
    }
    remember((origin){.pointer = object, .type = type});
    return counted(TYPE_OBJECT, object, OWNED);
}

/* The result keeps the object alive during its constructor, which so is only lent it. */
bool translate_new(void)
{
    zend_class_entry *type = class_operand(here.opline->op1_type, here.opline->op1);
    if (!type || !can_make_inline(type))
        return false;
    value object = make_object(type);
    set_result(object);
    if (type->constructor)
        begin_call(scalar(TYPE_POINTER, pointer(type->constructor)),
                   counted(TYPE_OBJECT, object.payload, LENT),
                   i32(ZEND_CALL_HAS_THIS | ZEND_CALL_RELEASE_THIS));
    else
        go_to(here.pc + 2);
    return true;
}
