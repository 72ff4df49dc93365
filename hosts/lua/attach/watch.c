/* Samples are taken as the program allocates, so they miss code that spins without allocating. Such code has
 * to count for itself: when a chunk is loaded, its functions that could spin are adopted, and "watched". A
 * watched site that gets enough hits is promoted, as if a sample had found it. Watching and promoting both
 * have budgets; a site that cannot be promoted is paused, until a sample finds it or its turn comes to be
 * woken.
 *
 * A numeric loop tells how many turns it has left. So a watched one can count them all at once, and a first
 * run that is too brief to repay compiling need not count at all. The loop is then paused, until a site
 * around it shows that it may run again. */
#include "hosts/lua/attach/watch.h"
#include "graft_pool.h"
#include "hosts/lua/attach/adoption.h"
#include "hosts/lua/attach/hooks.h"
#include <pthread.h>

enum {
    WATCH_BURST = 512,
    WATCH_BURST_FOR_ANY = 128, /* For functions that spin only if something keeps calling them. */
    NANOSECONDS_PER_WATCH = 2000000,
    BYTECODES_PER_WATCH = 256,
    LEAST_WATCHED_BYTECODES = 12,
    MOST_BRIEF_BYTECODES = 4096, /* In a chunk that is watched although its loops are all brief. */
    PROMOTION_BURST = 32,
    PROMOTION_BURST_FOR_ANY = 12, /* For sites whose hits are not dense. */
    NANOSECONDS_PER_PROMOTION = 25000000,
    DENSE_HITS = 128, /* Among the last DENSE_EVENTS. */
    DENSE_EVENTS = 1024,
    MOST_PROMOTIONS = 2, /* The plugin asks for up to two samples. */
    LONG_LOOP_TURNS = 200000,
    LEAST_PAYING_TURNS = 4000,
    LEAST_PAYING_BYTECODES = 40000, /* Beyond those turns. */
    LEAST_SKIPPED_TURNS = 8,
    HITS_PER_CHECK = 16,
    HITS_PER_TICK = 64,
    HITS_PER_REPORT = 7, /* A prime, so that traces do not keep step with the program. */
    STATE_BURST = 16,
    NANOSECONDS_PER_STATE = 50000000,
    LEAST_WATCHES = 4,
};

/* A program may make states by the thousand, each of which runs too briefly to repay its bursts. */
void open_budgets(attachment *self)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static budget states;
    bool gets_bursts = true;
    if (pthread_mutex_trylock(&lock) == 0) { /* A parent's thread may have held it over a fork. */
        gets_bursts = has_tokens(&states, STATE_BURST, NANOSECONDS_PER_STATE);
        spend_tokens(&states, gets_bursts, NANOSECONDS_PER_STATE);
        pthread_mutex_unlock(&lock);
    }
    if (!gets_bursts) {
        spend_tokens(&self->watches, WATCH_BURST - LEAST_WATCHES, NANOSECONDS_PER_WATCH);
        spend_tokens(&self->promotions, PROMOTION_BURST + 1, NANOSECONDS_PER_PROMOTION);
    }
}

bool may_watch(const attachment *self)
{
    return self->is_eager || has_tokens(&self->watches, WATCH_BURST, NANOSECONDS_PER_WATCH);
}

/* The name under which the closure made at `pc` is stored as a field or a global, or NULL. */
static const vm_string *stored_name(const vm_proto *parent, int pc)
{
    instruction store = decode(parent, pc + 1);
    return store.opcode == OP_SET && is_string(&store.key.constant) ? store.key.constant.as.string : NULL;
}

static bool names_itself(const vm_proto *parent, int pc)
{
    instruction closure = decode(parent, pc);
    const vm_proto *proto = parent->children[closure.index];
    const vm_string *name = stored_name(parent, pc);
    for (int index = 0; name && index < proto->constant_count; index++)
        if (is_string(&proto->constants[index]) && proto->constants[index].as.string == name)
            return true;
    for (int index = 0; index < proto->capture_count; index++)
        if (proto->captures[index].in_stack && proto->captures[index].index == closure.a)
            return true;
    return false;
}

bool has_loop(const vm_proto *proto)
{
    for (int pc = 0; pc < proto->code_count; pc++)
        if (loop_target(proto->code[pc], pc) != NOWHERE)
            return true;
    return false;
}

/* Then its turns do not tell how long a loop runs. */
static bool makes_calls(const vm_proto *proto, int header, int last_jump)
{
    while (header < last_jump && opcode_of(proto->code[header]) != OP_CALL)
        header++;
    return header < last_jump;
}

/* Whether it is a numeric loop whose constant bounds give too few turns to repay compiling. */
static bool is_brief_loop(const vm_proto *proto, int header, int last_jump)
{
    double given[GIVEN_STEP + 1];
    int first = header - 1 - (GIVEN_STEP + 1);
    if (first < 0 || opcode_of(proto->code[header - 1]) != OP_FOR_PREPARE ||
        makes_calls(proto, header, last_jump))
        return false;
    for (int index = GIVEN_START; index <= GIVEN_STEP; index++) {
        instruction move = decode(proto, first + index);
        if (move.opcode != OP_MOVE || move.source.place != IS_CONSTANT ||
            move.source.constant.tag != TAG_INTEGER)
            return false;
        given[index] = (double)move.source.constant.as.integer;
    }
    return (given[GIVEN_LIMIT] - given[GIVEN_START]) / given[GIVEN_STEP] < LEAST_PAYING_TURNS;
}

/* A chunk's own code mostly runs once, so a brief loop there counts only inside another. */
static bool has_loop_to_watch(const vm_proto *proto)
{
    if (proto->first_line != 0)
        return has_loop(proto);
    for (int pc = 0, last_jump = NOWHERE; pc < proto->code_count; pc++) {
        int header = loop_target(proto->code[pc], pc);
        if (header != NOWHERE && (header <= last_jump || !is_brief_loop(proto, header, pc)))
            return true;
        last_jump = header != NOWHERE ? pc : last_jump;
    }
    return false;
}

/* Whether it could spin if something keeps calling it, and costs little to adopt. */
static bool is_sizeable(const vm_proto *proto)
{
    return (proto->code_count >= LEAST_WATCHED_BYTECODES && proto->code_count < BYTECODES_PER_WATCH) ||
           (proto->first_line == 0 && proto->code_count < MOST_BRIEF_BYTECODES && has_loop(proto));
}

static void watch_function(attachment *self, vm_proto *proto, bool is_recursive)
{
    if (self->is_eager) {
        request_adoption(self, proto, TO_COMPILE);
    } else if (is_recursive || has_loop_to_watch(proto) ||
               (is_sizeable(proto) &&
                has_tokens(&self->watches, WATCH_BURST_FOR_ANY, NANOSECONDS_PER_WATCH))) {
        spend_tokens(&self->watches, 1 + (proto->code_count + proto->constant_count) / BYTECODES_PER_WATCH,
                     NANOSECONDS_PER_WATCH);
        request_adoption(self, proto, TO_WATCH);
    }
}

/* A __concat metamethod is left alone; see CONCAT_ROOM. */
static void watch_tree(attachment *self, vm_proto *proto, bool is_recursive)
{
    if (function_of(proto) || is_requested(self, proto) || !may_watch(self))
        return;
    watch_function(self, proto, is_recursive);
    for (int pc = 0; proto->child_count > 0 && pc < proto->code_count; pc++)
        if (opcode_of(proto->code[pc]) == OP_CLOSURE &&
            stored_name(proto, pc) != self->base.global->event_names[EVENT_CONCAT])
            watch_tree(self, proto->children[decode(proto, pc).index], names_itself(proto, pc));
}

void watch_functions(attachment *self, vm_proto *proto)
{
    watch_tree(self, proto, false);
}

/* 0 unless it is a numeric loop over integers. */
static uint64_t turns_left(const function *running, const site *place, const vm_call *frame)
{
    if (!place->is_loop || place->pc == 0 ||
        opcode_of(running->original.code[place->pc - 1]) != OP_FOR_PREPARE)
        return 0;
    const vm_value *state = frame_base(frame) + decode(&running->original, place->pc - 1).a;
    uint64_t limit = (uint64_t)state[FOR_LIMIT].as.integer,
             span = limit - (uint64_t)state[FOR_INDEX].as.integer;
    int64_t step = state[FOR_STEP].as.integer;
    if (state[FOR_STEP].tag != TAG_INTEGER || step == 0)
        return 0;
    return FOR_COUNTS_TURNS ? limit : step > 0 ? span / (uint64_t)step : (0 - span) / (0 - (uint64_t)step);
}

/* Whether it is bound to be refused before the loop is over, so that its hits need not be counted out. */
static bool is_in_vain(const function *running, const site *place, const vm_call *frame)
{
    uint64_t turns = turns_left(running, place, frame);
    return turns >= place->hits_to_promote && turns < LONG_LOOP_TURNS &&
           !has_tokens(&owner_of(running)->promotions, PROMOTION_BURST, NANOSECONDS_PER_PROMOTION);
}

static bool encloses(const site *outer, const site *loop)
{
    return !outer->is_loop || (outer->pc < loop->pc && loop->pc <= outer->last_jump);
}

static void count_watched_hits(attachment *self, site *place, uint8_t count)
{
    if (place->hits_to_promote > DENSE_HITS && place->hits_to_promote - count <= DENSE_HITS)
        place->events_before = self->events;
    place->hits_to_promote -= count;
}

/* Loops with others inside stay, to tell when those run again. */
static bool skips_run(function *running, site *place, const vm_call *frame)
{
    const site *next = place + 1;
    if ((place->recurs && !place->hits_to_promote) || !is_live(running->sites) ||
        (next < running->sites + running->site_count && encloses(place, next)))
        return false;
    uint64_t turns = turns_left(running, place, frame), length = (uint64_t)(place->last_jump - place->pc) + 1;
    if (turns >= LEAST_SKIPPED_TURNS && turns + 1 < place->hits_to_promote) {
        count_watched_hits(owner_of(running), place, (uint8_t)turns);
        owner_of(running)->events += (uint32_t)turns / HITS_PER_TICK * HITS_PER_TICK; /* No tick is lost. */
    } else if (place->recurs || turns == 0 || turns >= LEAST_PAYING_TURNS + LEAST_PAYING_BYTECODES / length ||
               makes_calls(&running->original, place->pc, place->last_jump)) {
        return false;
    }
    return place->is_skipping = running->has_skipped_loop = true;
}

static void recall_skipped_loops(function *running, site *outer)
{
    for (site *loop = outer + 1; loop < running->sites + running->site_count && encloses(outer, loop);
         loop++) {
        if (loop->is_skipping) {
            loop->is_skipping = false;
            loop->recurs = true;
            unpause_site(running, loop);
        }
    }
    running->has_skipped_loop &= outer->is_loop;
}

static bool promote(function *running, site *place, const vm_call *frame)
{
    budget *promotions = &owner_of(running)->promotions;
    if (place->promotions == MOST_PROMOTIONS)
        return false;
    bool is_dense = owner_of(running)->events - place->events_before < DENSE_EVENTS;
    if (has_tokens(promotions, is_dense ? PROMOTION_BURST : PROMOTION_BURST_FOR_ANY,
                   NANOSECONDS_PER_PROMOTION))
        spend_tokens(promotions, 1, NANOSECONDS_PER_PROMOTION);
    else if (turns_left(running, place, frame) < LONG_LOOP_TURNS)
        return false;
    place->promotions++;
    if (!want_function(running))
        return false;
    want_site(running, place);
    note_sample(running, place->pc);
    return true;
}

void count_event(lua_State *L)
{
    attachment *self = attachment_of(L);
    if (self && ++self->events % HITS_PER_TICK == 0)
        tick(self, L);
}

graft_action hit_site(lua_State *L, function *running, site *place, const vm_call *frame)
{
    attachment *self = owner_of(running);
    if (++self->events % HITS_PER_TICK == 0 && tick(self, L))
        return GRAFT_INTERPRET;
    if (running->has_skipped_loop)
        recall_skipped_loops(running, place);
    if (place->is_loop && place->code == upcalls.idle_code && !self->is_eager &&
        skips_run(running, place, frame))
        return GRAFT_PAUSE;
    if (place->hits_to_promote > 1) {
        count_watched_hits(self, place, 1);
        bool is_checked = place->hits_to_promote % HITS_PER_CHECK == 0;
        return is_checked && is_in_vain(running, place, frame) ? GRAFT_PAUSE : GRAFT_INTERPRET;
    }
    if (place->hits_to_promote == 1 && !promote(running, place, frame))
        return GRAFT_PAUSE;
    if (!place->handle && !register_site(running, place))
        return GRAFT_PAUSE;
    bool is_batched = place->code == upcalls.idle_code && !self->is_eager;
    if (is_batched && ++place->unreported_hits < HITS_PER_REPORT)
        return GRAFT_INTERPRET;
    place->unreported_hits = 0;
    graft_action action = is_batched ? graft->pool->site_sampled(place->handle, HITS_PER_REPORT)
                                     : graft->site_hit(place->handle);
    /* Tiny functions would take the promotions that their callers need. */
    bool is_tiny = !place->is_loop && running->original.code_count < LEAST_WATCHED_BYTECODES;
    if (action != GRAFT_PAUSE || (is_tiny && place->promotions == 0))
        return action;
    watch_site(place);
    return GRAFT_INTERPRET;
}
