/* What the parts of the translator offer each other.
 *
 * An opline's native translation guards first and acts last, so that the interpreter can take the whole
 * opline over. A translate_* function either ends its path and returns true, or returns false before it has
 * done anything that may not be done twice; then the opline's stock handler is called instead. */
#ifndef GRAFT_PHP_TRANSLATE_H
#define GRAFT_PHP_TRANSLATE_H

#include "hosts/php/translate/emit.h"

/* Copying a value does not count a reference. The copy is marked instead, and the count is made up for only
 * before something could free the value or change it in place. Most copies are gone by then. */
typedef enum mark {
    OWNED,    /* or not counted at all */
    BORROWED, /* good until anything is released or changed in place */
    LENT      /* a temporary or argument, good until a variable of its frame is */
} mark;

typedef struct value {
    value_type type;
    mark mark;
    graft_value payload, tag;
    uint32_t temporary; /* 1 more than the slot that still holds it, whose mark is then the one to trust */
    zend_class_entry *exact_class; /* if it is known on this path */
    bool is_dereferenced;
} value;

/* values.c: slots and operands. */

value scalar(value_type type, graft_value payload);
value boolean(graft_value condition);
value counted(value_type type, graft_value payload, mark how);
value constant_value(const zval *constant);
/* Of a value of any type. */
graft_value pointer_of(value of);
graft_value bits_of(value of);
graft_value has_type(graft_value tag, value_type type);
/* Whether a tag is that of something a program can hold: not undefined, and no reference. */
graft_value is_plain_tag(graft_value tag);

uint32_t slot_of(znode_op operand);
graft_value slot_address(uint32_t slot);
value_type slot_type(uint32_t slot);
value read_slot(uint32_t slot);
void write_slot(uint32_t slot, value written);
void forget_slot(uint32_t slot);

/* The only type recorded on a channel, or TYPE_ANY. */
value_type single_type(channel types);
bool saw_type(channel types, value_type type);
bool saw_any_type(channel types);
bool saw_counted(channel types);

enum reading {
    EXACTLY = 1, /* translate the opline once for each recorded type, rather than give TYPE_ANY */
    MOVING = 2,  /* the value is going to be taken; otherwise it is guarded not to die when dropped */
    QUIETLY = 4  /* an undefined variable reads as null */
};

uint8_t operand_kind(channel which);
uint32_t operand_slot(channel which);
/* Narrows a slot by the recording, as far as `how` allows. */
value_type narrow_slot(uint32_t slot, channel types, unsigned how);
/* The same for a value that is in no slot, through decide(). */
value narrow_value(value wide, channel types);
/* The value of an operand, behind any reference. Check it with is_usable(). */
value read_operand(channel which, unsigned how);
static inline bool is_usable(value read)
{
    return read.type != TYPE_UNDEFINED && read.type < TYPE_REFERENCE;
}
void set_result(value result);
/* Both set the result and go on to the next opline; conclude() also takes a fused branch. They
 * return true. */
bool produce(value result);
bool conclude(graft_value condition);

void remember(origin known);
origin origin_of(graft_value address);

/* ownership.c: reference counts. */

bool may_be_counted(value of);
graft_value count_of(graft_value address);
void add_reference(value to);
/* Moves a value out of its temporary, if it is in one. No guard of this opline may follow. */
value take(value taken);
/* take(), and makes it OWNED. */
value own(value taken);
/* Guards that dropping the value frees nothing but a string. False if it has been seen to. */
bool outlives_temporary(value read);
/* Frees only a string: anything else that is OWNED must have another owner. */
void drop(value dropped);
/* Drops the container and key that led to a place, where they are temporaries. */
void drop_operands(void);
/* Makes owners of the BORROWED slots, of the innermost frame's LENT temporaries, or of both. */
void settle_borrowed(void);
void settle_lent(void);
void settle_all(void);
void settle_slot(uint32_t slot);
/* Gives up an owned value that is still in its place, or exits without having done so. Settle first. */
void release(value released);
void require_released(graft_value status);
graft_value may_leak(graft_value address);
bool may_be_collectable(value of);
graft_value is_collectable(value of);
/* Tells the cycle collector of an array or object with other owners, or exits without having done so. For
 * where compiled code moves a value that the VM copies and releases. */
void note_if_shared(graft_value address);

/* The same for any value, whatever its count. */
void note_as_root(value released);
/* Where the VM releases a variable that compiled code has not counted, the collector must hear of it all the
 * same, since it runs when it has heard of enough. What is LENT it hears of when the lender lets go. */
void let_go_of_unowned(uint32_t slot);

/* places.c: things that can be assigned to. */

typedef struct place {
    uint32_t variable; /* 1 more than its slot; otherwise it is on the heap: */
    graft_value address;
    uint32_t offset;
    graft_aliases aliases;
    channel types; /* of what it holds */
    const zend_property_info *property;
    bool is_in_reference;
} place;

place heap_place(graft_value address, uint32_t offset, graft_aliases aliases);
place inside_reference(graft_value reference, channel types);
void require_untyped(graft_value reference);
graft_value address_of(place of);
graft_value load_tag(place from);
/* Steps into the reference that a place may hold, if the recording has seen one there. */
place follow_reference(place outer, bool for_writing);
/* The place that the first operand names. With `retypes`, what is written there may change its type. */
bool locate_first(place *found, bool retypes);
value read_place(place from);
/* Once for each recorded type. */
value read_exactly(place from);
void store_value(place to, value owned);
/* Replaces `old`, which has been used up, by an owned value. */
void update_place(place to, value old, value fresh);
/* Readies a variable for being overwritten. */
void clear_variable(uint32_t slot, channel types);
void set_variable(uint32_t slot, value assigned);
/* Lets go of what a place on the heap holds. It must be overwritten before anything can look. */
void clear_place(place cleared);
bool assign_to(place to, value assigned);
/* The same for a place on the heap that holds nothing yet. */
bool fill(place to, value assigned);
/* The right side of the opline, if it is a compound assignment, increment or decrement; then the rest
 * of it. */
value read_change(void);
bool modify(place changed, value change);
/* Makes the count of the array or string in a place true, before that is changed in place. */
void prepare_change(place holder);

/* classes.c: questions about classes and declared types. */

graft_value class_of(value object);
/* The answer for this request, or 0 if there is none now. */
graft_value ask(question what, const void *subject);
/* What an INIT_* of a function calls, as a constant if that can be guarded; or 0. */
graft_value named_function(void);
/* Whether the defaults of its properties are values that the region may embed. */
bool has_fixed_defaults(const zend_class_entry *type);
graft_value ask_about(value object, channel classes, question what, const void *subject);
/* ask_about(), without guessing at the class. */
graft_value look_up(value object, question what, const void *subject);
/* What `view` gives for all the recorded classes, or 0 if they disagree. */
typedef uintptr_t class_view(zend_class_entry *type, const void *subject);
uintptr_t recorded_view(channel classes, class_view *view, const void *subject);
/* Guards that the object has one of the recorded classes, if `view` gives the same for them all. */
uintptr_t agree_on_class(value object, channel classes, class_view *view, const void *subject);
zend_class_entry *class_operand(uint8_t kind, znode_op operand);
/* Guards that a value has the declared type, or converts it. */
bool conform(value *checked, const zend_type *declared, const zend_property_info *property, channel classes);

/* frames.c: the frames of the region, real or not. */

#define OWNERSHIP_FLAGS (ZEND_CALL_RELEASE_THIS | ZEND_CALL_CLOSURE)

graft_value frame_address(uint32_t depth);
uint32_t context_of_call(const call_shape *shape);
uint32_t context_of_frame(uint32_t depth);
graft_value function_in(uint32_t context);
graft_value current_function(void);
value this_object(void);
bool is_method(void);
void require_this(void);
graft_value called_scope(void);
graft_value follow_map_pointer(graft_value map_pointer);
/* The flags of a call, without ownership of what it has only been lent. */
graft_value flags_of_call(uint32_t context);
/* `known` is NULL for a closure. */
void write_header(uint32_t context, uint32_t depth, const zend_function *known, bool with_cache);
/* show_frames() readies the frames for code that can see them (`runs_opline`: and uses the innermost's
 * cache). hide_pending_calls() follows that code, on each path that goes on. */
void show_frames(bool runs_opline);
void hide_pending_calls(void);
/* EG(current_execute_data) is the region's own frame between oplines. */
void set_current_frame(graft_value frame);
void enter_innermost_frame(void);
void leave_innermost_frame(void);
/* Stores to a zval in a frame, past the cache of slots. */
void store_in_frame(graft_value destination, value stored);
/* Makes allocating_frame() the current one. go_to() then calls finish_allocation(). */
void prepare_allocation(void);
graft_value allocating_frame(void);
void finish_allocation(uint32_t pc);
/* An i8. */
graft_value pending_interrupt(void);
/* These guard what has happened since show_frames(). See `enum news`. */
void require_no_exception(graft_value holds, uint32_t pc);
void require_no_news(graft_value news, uint32_t pc);
void emit_resumption(void);
void leave_to_interpreter(void);

/* control.c */

void go_to(uint32_t pc);
void choose(graft_value condition, uint32_t if_true, uint32_t if_false);
bool go_on(void);
/* Answers a question of the opline's, before it acts. If both answers have been seen, resume_undecided()
 * later turns to the path with the other, for the opline to be translated again. */
bool decide(graft_value condition, bool saw_yes, bool saw_no, const char *why);
bool resume_undecided(void);

/* The rest, by file. A graft_value of 0 or a TYPE_UNDEFINED result means that there is no native way. */

value calculate(uint8_t opcode, value left, value right);
graft_value as_float(value number);
value float_to_integer(graft_value number);
/* Guards that a float is whole, and gives it as an integer. Other values stay as they are. */
value integer_if_whole(value number);
value to_integer(value from);
value integer_or_float(graft_value is_float, graft_value integer, graft_value real);
void require_safe_divisor(graft_value divisor);
bool translate_arithmetic(void);
bool translate_complement(void);
bool translate_cast(void);

graft_value truth_of(value tested);
graft_value type_is_in(value tested, uint32_t mask);
bool translate_comparison(void);
bool translate_type_check(void);
bool translate_truth(void);

bool translate_jump(void);
bool translate_finally_call(void);
bool translate_conditional_jump(void);
bool translate_short_circuit(void);
bool translate_nullsafe(void);
bool translate_switch(void);

bool translate_assign(void);
bool translate_modify_variable(void);
bool translate_copy(void);
bool translate_free(void);
bool translate_unset_variable(void);
bool translate_isset_variable(void);
bool translate_constant(void);
bool translate_bind_static(void);
bool translate_bind_global(void);
bool conclude_isset(place tested);

graft_value array_field(graft_value array, size_t offset);
graft_value array_length(value array);
graft_value is_packed(graft_value array);
#define ITERATOR_COUNT_MASK 0xff0000 /* among an array's flags */
void set_length(graft_value array, graft_value used, graft_value count);
/* A missing element is a place that is undefined. */
place find_element(graft_value array, value key, bool may_be_missing);
graft_value copy_if_shared(place holder, value array);
/* Unless `may_exit`, require_room_to_append() must come first. */
place append_element(graft_value array, bool may_exit);
void require_room_to_append(graft_value array);
bool produce_indirection(place target);
bool translate_membership(void);
bool translate_read_element(void);
bool translate_test_element(void);
bool translate_write_element(void);
bool translate_array_literal(void);
bool translate_count(void);

bool translate_start_iteration(void);
bool translate_iteration(void);

graft_value string_length(value string);
graft_value string_byte(value string, graft_value index);
value character(graft_value code);
value new_string(graft_value address);
bool is_printable(value piece);
value as_string(value piece);
value append_string(value left, value right);
bool read_character(value string, value index);
bool write_character(place holder, value string, value index, value written);
bool translate_concatenation(void);
void forget_rope(void);
bool translate_rope(void);
bool translate_string_length(void);

bool translate_property(void);
bool translate_static_property(void);
bool translate_instanceof(void);
bool translate_new(void);
bool translate_class_name(void);

void begin_call(value function, value object_or_scope, graft_value flags);
bool translate_function_start(void);
bool translate_method_start(void);
bool translate_static_method_start(void);
bool translate_closure_start(void);
bool translate_argument(void);
bool passes_by_reference(void);

uint32_t scratch_needed(const unit *caller, uint32_t depth);
bool translate_call(void);

bool translate_parameter(void);
bool translate_result_check(void);
bool translate_return(void);
bool translate_yield(void);

#define MAX_BUILTIN_ARGUMENTS 4
/* Drops the arguments if it succeeds. */
value call_builtin(const zend_function *function, value *arguments, uint32_t count);
bool translate_frameless(void);
/* Whether the arguments have the types that the letters name: int, number, string, array, object, reference,
 * or ? for any. */
bool arguments_fit(const char *letters, const value *arguments, uint32_t count);
/* Calls a function that cannot warn, throw or call back for these arguments, which are those of `context`. */
value call_quietly(const zend_function *function, uint32_t context, const value *arguments, uint32_t count);

void translate_slowly(void);
/* Translates the opline at `pc` of this frame here and now, for a jump that may not go back to it. */
void translate_in_place(uint32_t pc);

#endif
