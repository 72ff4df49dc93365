/* What the files that turn bytecode into IR share.
 *
 * A region's slots are its frames' registers, laid out as on Lua's stack. A register that an open upvalue may
 * point to is kept out of the plugin's cache, and read and written in memory like any upvalue's cell. Inlined
 * frames get CallInfos only when something could see them. */
#ifndef GRAFT_LUA_TRANSLATE_H
#define GRAFT_LUA_TRANSLATE_H

#include "hosts/lua/translate/helpers.h"

enum region_register {
    REGISTER_THREAD,
    REGISTER_CALL, /* Of the region's own frame. */
    REGISTER_BASE, /* The address of slot 0. */
    REGISTER_LIST, /* The slot after an open list. Its key is LIST_IN_MEMORY, or that slot plus LIST_KNOWN. */
    /* Keys only, a bit for each slot: its table is under construction, and no collector has seen it. */
    REGISTER_FRESH,
    FRESH_REGISTERS = 3,
    REGISTER_VIRTUAL = REGISTER_FRESH + FRESH_REGISTERS, /* The rest belong to sinking.c. */
};
enum { LIST_IN_MEMORY = 1, LIST_KNOWN = 2 };

/* An inlined frame's note has its count of extra arguments above this bit. */
enum { NOTE_IS_TAIL_CALL = 1 };

/* One instruction of one frame, being translated. */
typedef struct translator {
    adapter *owner;
    graft_builder *builder;
    function *function;
    const vm_proto *proto;
    uint32_t depth;
    int first_slot;
    uint64_t note;
    int pc;
    vm_instruction instruction;
    uint32_t failures;
    bool has_forked; /* Operands may no longer be specialised, which would translate it all again. */
} translator;

/* Values in consecutive slots. If `count` is unknown they are in memory, and `counted` gives their number. */
typedef struct value_list {
    int first, count;
    graft_value counted;
} value_list;
enum { COUNT_UNKNOWN = -1, KNOWN_COUNT_LIMIT = 255 };

/* Brings together the arms of a choice made with blocks of our own, each of which gives one value. */
typedef struct junction {
    graft_variable variable;
    graft_block block;
} junction;

static inline graft_value op1(const translator *t, graft_op op, graft_value a)
{
    return graft->op1(t->builder, op, a);
}

static inline graft_value op2(const translator *t, graft_op op, graft_value a, graft_value b)
{
    return graft->op2(t->builder, op, a, b);
}

static inline graft_value op2k(const translator *t, graft_op op, graft_value a, int64_t b)
{
    return graft->op2k(t->builder, op, a, b);
}

static inline graft_value pick(const translator *t, graft_value condition, graft_value if_true,
                               graft_value if_false)
{
    return graft->op3(t->builder, GRAFT_SELECT, condition, if_true, if_false);
}

static inline graft_value convert(const translator *t, graft_op op, graft_type type, graft_value a)
{
    return graft->convert(t->builder, op, type, a);
}

static inline graft_value i32(const translator *t, int64_t value)
{
    return graft->integer(t->builder, GRAFT_I32, value);
}

static inline graft_value i64(const translator *t, int64_t value)
{
    return graft->integer(t->builder, GRAFT_I64, value);
}

static inline graft_value address(const translator *t, const void *value)
{
    return graft->pointer(t->builder, value);
}

static inline graft_value negate(const translator *t, graft_value condition)
{
    return op2k(t, GRAFT_EQ, condition, 0);
}

static inline graft_value any_bit(const translator *t, graft_value bits, int64_t mask)
{
    return op2k(t, GRAFT_NE, op2k(t, GRAFT_AND, bits, mask), 0);
}

static inline graft_value region_register(const translator *t, enum region_register which)
{
    return graft->get_register(t->builder, which, NULL);
}

/* A guard that resumes the interpreter at this instruction. */
static inline void require(const translator *t, graft_value condition, const char *why)
{
    graft->require(t->builder, condition, (uint32_t)t->pc, 0, why);
}

/* Likewise, for what is bound to happen now and then. */
static inline void expect(const translator *t, graft_value condition, const char *why)
{
    graft->require(t->builder, condition, (uint32_t)t->pc, GRAFT_EXPECTED, why);
}

/* Likewise, after a helper that has done the instruction unless it declined, so that no test forces
 * the exit. */
static inline void require_done(const translator *t, graft_value outcome, const char *why)
{
    graft->require(t->builder, op2k(t, GRAFT_NE, outcome, DECLINED), (uint32_t)t->pc, GRAFT_FATAL, why);
}

static inline uint32_t slot_of(const translator *t, int index)
{
    return (uint32_t)(t->first_slot + index);
}

#define MEMBER_SIZE(type, member) sizeof(((type *)0)->member)
/* Integer or pointer members. Those narrower than an i32 are widened to one. */
#define LOAD(t, object, type, member, aliases) \
    load_member(t, object, offsetof(type, member), MEMBER_SIZE(type, member), aliases)
#define STORE(t, object, type, member, value, aliases) \
    store_member(t, object, offsetof(type, member), MEMBER_SIZE(type, member), value, aliases)
#define CALL(t, helper, ...) call_helper(t, HELPER_##helper, 0, (graft_value[]){__VA_ARGS__})
#define IMMUTABLE 0 /* In place of aliases. */

/* emit.c */
graft_value load_member(const translator *t, graft_value object, size_t offset, size_t size,
                        graft_aliases aliases);
void store_member(const translator *t, graft_value object, size_t offset, size_t size, graft_value value,
                  graft_aliases aliases);
graft_value call_helper(const translator *t, helper_id which, graft_value callee,
                        const graft_value *arguments);
/* Of base[index], for an unsigned or signed index of any width. */
graft_value element_address(const translator *t, graft_value base, graft_value index, size_t size,
                            bool is_signed);
graft_value slot_address(const translator *t, int slot);
graft_value global_state(const translator *t);
/* Goes on where the condition holds, until end_if is given the block that this returns. */
graft_block begin_if(const translator *t, graft_value condition, uint32_t odds);
void end_if(const translator *t, graft_block after);
void join_if(const translator *t, junction *arms, graft_value condition, graft_value value, uint32_t odds);
graft_value join_last(const translator *t, junction *arms, graft_value value);
enum { USUAL_ODDS = 700 };
/* Goes on where the condition holds. Returns the path for the other cases if any were seen; else guards. */
graft_path *take_arm(const translator *t, graft_value condition, bool saw_others, uint32_t odds,
                     const char *why);
bool resume_others(const translator *t, graft_path *others);
uint32_t read_facts(const translator *t, int on, graft_fact facts[GRAFT_FACTS]);
/* The union of the recorded routes; all of them once guesses here have failed. */
unsigned recorded_routes(const translator *t);

/* values.c */
extern const graft_slot_type value_types[TYPE_COUNT];
graft_slot typed(value_type type, graft_value payload);
graft_slot constant_value(const translator *t, const vm_value *constant);
graft_slot boolean_value(const translator *t, graft_value condition);
graft_slot string_value(const translator *t, graft_value string);
bool is_string_type(value_type type);
graft_value tag_of(const translator *t, graft_slot value);
graft_value bits_of(const translator *t, graft_slot value);
graft_value is_of_type(const translator *t, graft_slot value, value_type type);
graft_value is_truthy(const translator *t, graft_slot value);
/* The value as one of a type that it is known to have, or is guarded to. */
graft_slot assume_type(const translator *t, graft_slot value, value_type type);
graft_slot require_type(const translator *t, graft_slot value, value_type type);
/* The one type other than nil that was recorded on a channel, or TYPE_ANY. */
value_type recorded_type(const translator *t, int on, bool *saw_nil, bool *saw_other);
graft_value load_tag(const translator *t, graft_value place, graft_aliases families);
graft_slot load_as(const translator *t, graft_value place, graft_aliases families, value_type type);
void store_payload(const translator *t, graft_value place, graft_aliases families, graft_slot value);
void store_value(const translator *t, graft_value place, graft_aliases families, graft_slot value);
/* Reading makes a virtual table real, and peeking does not. */
graft_slot peek_slot(const translator *t, int slot);
graft_slot peek_register(const translator *t, int index);
graft_slot peek_operand(const translator *t, const operand *source, int position, uint32_t most_types);
graft_slot read_slot(const translator *t, int slot);
void write_slot(const translator *t, int slot, graft_slot value);
graft_slot read_register(const translator *t, int index);
void write_register(const translator *t, int index, graft_slot value);
/* Narrowed by the types recorded for the operand at `position`, if there are at most `most_types`. */
graft_slot read_operand(const translator *t, const operand *source, int position, uint32_t most_types);
/* The value of a table store, whose type thrifty code does not guess. */
graft_slot read_stored(const translator *t, const operand *source);
graft_value running_closure(const translator *t);
graft_value upvalue_at(const translator *t, int index);

/* region.c */
extern const graft_bytecode bytecode_callbacks;
extern const graft_helper_info exit_hook;
/* The translator of the innermost frame, at its pc. */
translator innermost_frame(const translator *t);
/* The frame of the caller of an inlined one, at its call. */
translator calling_frame(const translator *t);
/* Gives every frame a CallInfo, the innermost with `next_pc` as its saved pc, and returns that one's. */
graft_value make_frames_real(const translator *t, int next_pc);
graft_value call_after(const translator *t, graft_value call);
int32_t kind_of_call(call_shape shape, bool is_tail_call);

/* control.c. Functions that `finish` or `translate` end the path. */
void proceed(const translator *t, int pc);
void proceed_either(const translator *t, graft_value condition, int if_true, int if_false);
void finish_with(const translator *t, graft_slot value);
void finish_test(const translator *t, graft_value condition);
/* Moves to memory those of the registers that are captured at `pc`, and not in `already`. */
void surrender_captured(const translator *t, const register_set *already, int pc);
void poll_hook(const translator *t, int pc);
/* Brackets a call that may do anything; the slots from `dead_slot` on do not outlast it. */
void before_real_call(const translator *t, int dead_slot);
void after_real_call(const translator *t);
void check_after_real_call(const translator *t, int pc, bool may_have_hooked);
void require_no_collection(const translator *t);
graft_value emit_slowly(const translator *t);
void translate_slowly(const translator *t);
/* Completes the instruction with what its metamethod gave. */
void finish_with_handler(const translator *t, graft_slot result, bool was_inlined);
/* Where the condition fails, runs the instruction slowly if that `is_foreseen`, and otherwise exits. */
void require_or_run_slowly(const translator *t, graft_value condition, bool is_foreseen, const char *why);
void translate_instruction(const translator *t);

/* arithmetic.c */
graft_value to_float(const translator *t, graft_slot number);
graft_value to_integer(const translator *t, graft_slot number);
graft_value compare_numbers(const translator *t, int operation, graft_slot left, graft_slot right);
void translate_arithmetic(const translator *t);
void translate_comparison(const translator *t);
/* Calls the metamethod of a table that is the first operand, or follows a number. Otherwise runs slowly. */
void translate_operator_handler(const translator *t, vm_event event, graft_slot left, graft_slot right);

/* lookup.c */
graft_aliases family_of_field(const vm_string *name);
/* Where a short string key's value is, by the places recorded on a channel; it may hold nil. */
graft_value find_field(const translator *t, graft_value table, graft_value key, const vm_string *name,
                       int on);
graft_value find_through_chain(const translator *t, graft_slot object, graft_value key,
                               const vm_string *name);
graft_value is_in_array(const translator *t, graft_value table, graft_value key);
graft_value array_place(const translator *t, graft_value table, graft_value key);
graft_value find_element(const translator *t, graft_value table, graft_value key, unsigned routes);
/* Whether the table's metatable, if the routes allow for one, is known to lack the event. */
graft_value lacks_handler(const translator *t, graft_value table, vm_event event, unsigned routes);
graft_value is_known_to_lack(const translator *t, graft_value metatable, vm_event event);
graft_value holds_value(const translator *t, graft_value place, graft_aliases families);

/* tables.c */
bool may_be_collectable(value_type type);
void translate_get(const translator *t);
/* For a name that a virtual table lacks. Returns false, having ended nothing, unless a plain chain
 * was seen. */
bool translate_inherited_get(const translator *t, graft_slot table, const vm_string *name);
void translate_set(const translator *t);
void translate_length(const translator *t);
/* Finishes a call of table.insert where the list has room, and leaves the path for other lists open. */
void translate_push(const translator *t, graft_value table, graft_slot value);
graft_value length_of_string(const translator *t, graft_slot string);
void emit_table_barrier(const translator *t, graft_value table, graft_slot value);
/* Runs `forward_barrier` if the holder is black and the value white. */
void emit_forward_barrier(const translator *t, graft_value holder, graft_slot value);

/* constructors.c */
void translate_new_table(const translator *t);
bool translate_constructor_field(const translator *t);
void translate_set_list(const translator *t);
void translate_closure(const translator *t);
void translate_concatenation(const translator *t);

/* sinking.c */
enum { VIRTUAL_SLOT_LIMIT = 64, VIRTUAL_FIELD_LIMIT = 6, VIRTUAL_NODE_LIMIT = 8 };

static inline bool is_virtual(value_type type)
{
    return type >= TYPE_VIRTUAL;
}

static inline bool is_table_type(value_type type)
{
    return type == TYPE_TABLE || is_virtual(type);
}

/* These two return false, having ended nothing, where they do not apply. */
bool sink_new_table(const translator *t, const table_template *template);
bool translate_virtually(const translator *t);
/* NULL unless the type is that of a virtual table on this path. */
const table_template *template_of(const translator *t, value_type table);
graft_slot make_real(const translator *t, graft_slot value);
/* Before the path goes to one of these pcs: drops the tables that are dead, and brings the keys up
 * to date. */
void review_virtual_tables(const translator *t, int pc, int other_pc);
graft_value metatable_of_table(const translator *t, graft_slot table);
void set_virtual_metatable(const translator *t, graft_slot table, graft_value metatable);
void build_virtual_tables(const graft_exit *exit, lua_State *L);

/* loops.c */
void translate_for_prepare(const translator *t);
void translate_for_loop(const translator *t);
void translate_iteration(const translator *t);
/* The TFORLOOP at `pc`. */
void finish_iteration(const translator *t, int pc);

/* returns.c */
graft_value count_of(const translator *t, value_list values);
/* The registers from `first` on that the instruction takes: `count`, or up to the end of the open list. */
value_list take_list(const translator *t, int first, int count);
/* Once no guard can resume at the instruction that takes the open list. */
void drop_list(const translator *t);
int wanted_results(const translator *t);
/* Goes on after the instruction's call, whose results are in the slots from its function's on. */
enum aftermath { NOTHING_RAN, LUA_RAN, C_RAN };
void finish_call(const translator *t, value_list results, enum aftermath ran);
void finish_call_with(const translator *t, const graft_slot *results, int count);
/* Moves the values down to `slot`, where they take the place of all that is above. */
value_list move_list(const translator *t, value_list values, int slot);
/* Where the region's own function was called, below any extra arguments. */
graft_value restore_called_address(const translator *t);
void move_list_to_memory(const translator *t, value_list values, graft_value to);
void close_frame_variables(const translator *t, int first);
void translate_return(const translator *t);
void translate_vararg(const translator *t);

/* calls.c */
/* `values` are the function and its arguments. */
void translate_call(const translator *from, value_list values);
/* Whether the metamethods that the instruction called were all Lua functions, each found in a table's
 * metatable. */
bool has_plain_handlers(const translator *t);
/* Calls that metamethod of `holder`, or returns false. */
bool translate_handler_call(const translator *t, graft_slot holder, vm_event event,
                            const graft_slot *arguments, int count);
graft_value is_c_function(const translator *t, graft_slot value, library_function which);
graft_value load_c_calls(const translator *t);
/* Lua counts a running metamethod as a nested C call. Inlined ones are counted around real calls. */
int inlined_metamethods(const translator *t);
void count_metamethods(const translator *t, int change);
void require_room(const translator *t, graft_value end);

/* builtins.c */
/* A call's arguments, of which the first few have been narrowed by the recording. */
typedef struct arguments {
    value_list values;
    int count;
    graft_slot at[PROFILED_OPERANDS];
} arguments;

bool has_argument(const arguments *given, int index, value_type type);
/* Finishes the call with one result, and returns true. */
bool give(const translator *t, graft_slot result);
/* Returns false, having ended nothing, if the function has to be called for real. */
bool translate_library_call(const translator *t, library_function which, value_list values);
void translate_c_call(const translator *t, value_list values, bool is_known);

/* math.c. These return false, having ended nothing, for unusual arguments. */
bool translate_math(const translator *t, library_function which, const arguments *given);
bool translate_random(const translator *t, const arguments *given);

#endif
