/* Adopting a Proto: its bytecode moves, once, behind a trampoline for each site.
 *
 *     [OP_PLACE_VARARGS] entry trampoline, loop trampolines, the original bytecode (the body), function
 * pointer
 *
 * Backward jumps are pointed at their loop's trampoline. Nothing is inserted into the body, so error messages
 * still find their variables' names, and hiding a function only takes pointing the Proto at the body again:
 * no frame's pc changes. */
#include "hosts/lua/attach/trampolines.h"
#include "hosts/lua/attach/blame.h"
#include "hosts/lua/attach/stub.h"
#include "hosts/lua/runtime/constructor.h"
#include "hosts/lua/runtime/slow_path.h"
#include "hosts/lua/vm/build.h"
#include "hosts/lua/vm/encoding.h"
#include <stdlib.h>
#include <string.h>

static int prelude_length(const function *self)
{
    return (int)(self->body - self->armed.code);
}

int words_into_trampoline(const vm_call *call)
{
    const function *self = function_of(called_proto(call));
    ptrdiff_t words = self ? call->saved_pc - trampoline_of(self, self->sites) : 0;
    return words > 0 && call->saved_pc <= self->body ? (int)(words - 1) % TRAMPOLINE_LENGTH + 1 : 0;
}

static int compare_with_site(const void *pc, const void *place)
{
    return *(const int *)pc - ((const site *)place)->pc;
}

site *loop_site_at(function *self, int pc)
{
    return bsearch(&pc, self->sites + 1, (size_t)self->site_count - 1, sizeof(site), compare_with_site);
}

static void aim_backward_jumps(function *self, int first_pc, int last_pc)
{
    for (int pc = first_pc; pc <= last_pc; pc++) {
        vm_instruction jump = self->original.code[pc];
        if (loop_target(jump, pc) == NOWHERE)
            continue;
        const site *loop = loop_site_at(self, loop_target(jump, pc));
        int target =
            self->is_armed && is_live(loop) ? (int)(trampoline_of(self, loop) - self->body) : loop->pc;
        self->body[pc] = retarget(jump, pc, target);
    }
}

static int spare_register(const function *self, const site *place)
{
    return place->is_loop ? self->original.register_count : entry_registers(&self->original);
}

static void write_site(function *self, const site *place)
{
    write_trampoline(self, (int)(trampoline_of(self, place) - self->armed.code), spare_register(self, place),
                     prelude_length(self) + place->pc);
}

/* A count hook would count the jump. */
static void aim_entry(function *self)
{
    int at = entry_pc(&self->original);
    if (is_live(self->sites) || self->adapter->counts_steps)
        write_site(self, self->sites);
    else
        self->armed.code[at] = encode_jump(at, prelude_length(self) + self->sites[0].pc);
}

/* The registers stay raised, since frames that began meanwhile would lack the room once it is armed again. */
static void show_arrays(vm_proto *proto, const vm_proto *source)
{
    proto->code = source->code;
    proto->code_count = source->code_count;
    proto->constant_count = source->constant_count;
    proto->child_count = source->child_count;
    share_lines(proto, source);
    proto->locals = source->locals;
}

static bool has_live_site(const function *self)
{
    for (int index = self->site_count; index-- > 0;)
        if (is_live(&self->sites[index]))
            return true;
    return false;
}

/* With no live site, hiding the function saves it a jump at each call. */
void update_trampolines(function *self)
{
    self->is_armed = !owner_of(self)->is_hidden && has_live_site(self);
    show_arrays(self->proto, self->is_armed ? &self->armed : &self->original);
    if (!self->is_armed)
        self->proto->code = self->body;
    self->proto->register_count = self->armed.register_count;
    aim_entry(self);
    if (self->site_count > 1)
        aim_backward_jumps(self, self->sites[1].pc, self->original.code_count - 1);
}

/* The body keeps the mark of adopted code. */
void show_as_loaded(function *self, bool as_loaded)
{
    bool was_hidden = owner_of(self)->is_hidden;
    owner_of(self)->is_hidden |= as_loaded;
    update_trampolines(self);
    owner_of(self)->is_hidden = was_hidden;
    self->proto->register_count = (as_loaded ? &self->original : &self->armed)->register_count;
}

static bool register_function(function *self)
{
    const vm_string *source = self->original.source;
    const char *name = !source ? "?"
                       : strchr("@=", string_bytes(source)[0]) && string_bytes(source)[0]
                           ? string_bytes(source) + 1
                           : "[string]";
    self->handle =
        graft->function_new(self->adapter->engine, &(graft_function_info){
                                                       .size = sizeof(graft_function_info),
                                                       .length = (uint32_t)self->original.code_count,
                                                       .slot_count = self->original.register_count,
                                                       .source = name,
                                                       .user = self,
                                                   });
    return self->handle != NULL;
}

static void aim_site(function *self, const site *place)
{
    if (self->is_armed != (!owner_of(self)->is_hidden && has_live_site(self)))
        update_trampolines(self);
    else if (place->is_loop)
        aim_backward_jumps(self, place->pc, place->last_jump);
    else
        aim_entry(self);
}

void unpause_site(function *self, site *place)
{
    if (place->is_paused) {
        place->is_paused = false;
        aim_site(self, place);
    }
}

void want_site(function *self, site *place)
{
    place->hits_to_promote = 0;
    unpause_site(self, place);
}

/* The plugin hears of a function only now, and of a loop when that is first hit. */
bool want_function(function *self)
{
    enum { MOST_SITES_AT_ONCE = 16 };
    if (!self->is_wanted && !((self->handle || register_function(self)) && register_site(self, self->sites)))
        return false;
    self->is_wanted = true;
    for (int index = 0; index < (self->site_count <= MOST_SITES_AT_ONCE ? self->site_count : 1); index++)
        want_site(self, &self->sites[index]);
    return true;
}

void note_sample(function *self, int pc)
{
    for (site *loop = self->sites + 1; loop < self->sites + self->site_count && loop->pc <= pc; loop++)
        if (pc <= loop->last_jump)
            want_site(self, loop);
    graft->sampled(self->handle, pc < 0 ? 0 : (uint32_t)pc);
}

bool wake_function(function *self)
{
    bool had_paused_sites = false;
    for (site *place = self->sites; place < self->sites + self->site_count; place++) {
        if (place->is_paused) {
            had_paused_sites = true;
            place->promotions = 0;
            watch_site(place);
            unpause_site(self, place);
        }
    }
    return had_paused_sites;
}

void switch_site_off(function *self, site *place)
{
    place->is_off = true;
    aim_site(self, place);
}

void pause_site(function *self, site *place)
{
    place->is_paused = true;
    aim_site(self, place);
}

static void free_function(function *self)
{
    free_templates(self);
    free_slow_steps(self);
    if (self->handle)
        graft->function_release(self->handle);
    for (int pc = 0; self->site_after && pc < self->original.code_count; pc++)
        free(self->site_after[pc]);
    free(self->site_after);
    free(self->armed.code ? self->armed.code - 1 : NULL);
    unlink_from_stub(self);
    free_lines(&self->armed);
    free(self->armed.locals);
    free(self->scopes);
    free(self->blame_at);
    free(self);
}

void release_function(function *self)
{
    show_arrays(self->proto, &self->original);
    self->proto->register_count = self->original.register_count;
    self->proto->constants = self->original.constants;
    self->proto->children = self->original.children;
    self->proto->flags = self->original.flags;
    free_function(self);
}

/* NULL if the function is too large for a jump back to its trampolines, or memory is short. */
static function *find_sites(attachment *owner, vm_proto *proto)
{
    int *loop_ends = calloc((size_t)proto->code_count, sizeof *loop_ends);
    if (!loop_ends)
        return NULL;
    int count = 1;
    for (int pc = 0; pc < proto->code_count; pc++) {
        int header = loop_target(proto->code[pc], pc);
        if (header != NOWHERE) {
            int *end = &loop_ends[header];
            count += !*end;
            *end = pc + 1;
        }
    }
    function *self = NULL;
    if (proto->code_count + (count + 1) * TRAMPOLINE_LENGTH < WIDE_FIELD_LIMIT)
        self = calloc(1, sizeof *self + (size_t)count * sizeof(site));
    if (self) {
        *self = (function){.adapter = &owner->base, .proto = proto, .original = *proto, .site_count = 1};
        self->sites[0].pc = entry_pc(proto);
        for (int pc = 0; pc < proto->code_count; pc++) {
            if (loop_ends[pc])
                self->sites[self->site_count++] =
                    (site){.pc = pc, .last_jump = loop_ends[pc] - 1, .is_loop = true};
            self->divides |= this_build.misplaces_division_errors && may_divide_by_zero(proto, pc);
        }
    }
    free(loop_ends);
    return self;
}

static bool build_code(function *self)
{
    const vm_proto *original = &self->original;
    vm_proto *armed = &self->armed;
    int prelude = 2 * entry_pc(original) +
                  /* With a filler after the trampolines, to keep the alignment. */ self->site_count *
                      TRAMPOLINE_LENGTH;
    armed->code_count = prelude + original->code_count;
    vm_instruction *block = malloc((size_t)(1 + armed->code_count) * sizeof *block + sizeof self);
    if (!block)
        return false;
    armed->code = block + 1;
    self->trampolines = armed->code + entry_pc(original);
    self->body = armed->code + prelude;
    memcpy(self->body, original->code, (size_t)original->code_count * sizeof *block);
    memcpy(armed->code + armed->code_count, &self, sizeof self);
    armed->code[0] = original->code[0];
    armed->code[prelude - 1] = encode_jump(prelude - 1, prelude + 1);

    armed->register_count = original->register_count;
    for (const site *place = self->sites; place < self->sites + self->site_count; place++) {
        int spare = spare_register(self, place);
        write_site(self, place);
        if (spare >= armed->register_count)
            armed->register_count = (uint8_t)(spare + 1);
    }
    return true;
}

static bool build_locals(function *self)
{
    vm_local *locals = self->armed.locals = malloc((size_t)(self->original.local_count + 1) * sizeof *locals);
    for (int index = 0; locals && index < self->original.local_count; index++) {
        locals[index] = self->original.locals[index];
        locals[index].start_pc += index < self->original.parameter_count ? 0 : prelude_length(self);
        locals[index].end_pc += prelude_length(self);
    }
    return locals != NULL;
}

/* The original instruction whose line an armed one takes. Only the first OP_PLACE_VARARGS has a line of its
 * own, because debug.getinfo leaves just that one out of the active lines. */
static int line_source(void *data, int at)
{
    function *self = data;
    int first = entry_pc(&self->original), pc = at - prelude_length(self);
    if (at >= first + self->site_count * TRAMPOLINE_LENGTH)
        return pc < first ? first : pc;
    return at < first ? at : site_of_trampoline(self, self->armed.code + at)->pc;
}

static bool build_lines(function *self)
{
    return !self->original.lines ||
           copy_lines(&self->armed, &self->original, self->site_count + 4, line_source, self);
}

bool fits_trampolines(const vm_proto *proto)
{
    return proto->register_count < REGISTER_LIMIT && proto->constant_count < WIDE_FIELD_LIMIT &&
           proto->child_count < WIDE_FIELD_LIMIT && proto->code_count < WIDE_FIELD_LIMIT;
}

static bool lies_in(const vm_instruction *pc, const vm_proto *arrays)
{
    return (uintptr_t)pc - (uintptr_t)arrays->code <= (size_t)arrays->code_count * sizeof *pc;
}

void move_frame_in(function *self, vm_call *call)
{
    if (lies_in(call->saved_pc, &self->original)) {
        call->saved_pc = self->body + (call->saved_pc - self->original.code);
        call->top += self->armed.register_count - self->original.register_count;
    }
}

void move_frame_out(function *self, vm_call *call)
{
    if (lies_in(call->saved_pc, &self->armed))
        call->saved_pc =
            self->original.code + (call->saved_pc > self->body ? call->saved_pc - self->body : 0);
}

function *new_function(attachment *owner, vm_proto *proto)
{
    function *self = find_sites(owner, proto);
    if (!self)
        return NULL;
    if (!build_code(self) || !link_to_stub(self) || !build_locals(self) || !build_lines(self)) {
        free_function(self);
        return NULL;
    }
    for (site *place = self->sites; place < self->sites + self->site_count; place++) {
        place->code = upcalls.idle_code;
        watch_site(place);
    }
    proto->constants = self->armed.constants;
    proto->children = self->armed.children;
    proto->flags &= (uint8_t)~PROTO_IS_FIXED;
    update_trampolines(self);
    return self;
}
