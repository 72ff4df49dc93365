/* The ABI's functions for blocks, calls and guards. */
#include "core/select/intrinsics.h"
#include "plugin/builder/builder.h"
#include "plugin/run/exits.h"

enum { MAX_SNAPSHOT_VALUES = 1 << 16 };

static graft_block give_to_host(graft_builder *builder, ir_block_id id)
{
    if (id >= IR_MAX_INSTRUCTIONS)
        arena_fail(&builder->arena, GRAFT_ERROR_LIMIT, "too many blocks");
    while (builder->is_host_block.count <= id)
        ARENA_PUSH(&builder->arena, builder->is_host_block, builder->is_host_block.count == id);
    return builder_handle(builder, id);
}

static graft_block block(graft_builder *builder, bool is_loop_header)
{
    BUILDER_TRY(builder, 0);
    return give_to_host(builder, ir_new_block(builder->ir, is_loop_header));
}

static graft_block begin_search(graft_builder *builder)
{
    BUILDER_TRY(builder, 0);
    return give_to_host(builder, ir_begin_search(builder->ir));
}

static ir_block_id checked_block(graft_builder *builder, graft_block handle)
{
    ir_block_id id = handle ^ builder->salt;
    if (id >= builder->is_host_block.count || !builder->is_host_block.items[id])
        BUILDER_MISUSE(builder, "a block that is not this builder's");
    return id;
}

static void begin(graft_builder *builder, graft_block handle)
{
    BUILDER_TRY(builder, );
    ir_begin(builder->ir, checked_block(builder, handle));
}

static void jump(graft_builder *builder, graft_block to)
{
    BUILDER_TRY(builder, );
    ir_jump(builder->ir, checked_block(builder, to), NULL, 0);
}

unsigned builder_odds(graft_builder *builder, uint32_t odds)
{
    if (odds > GRAFT_LIKELY && odds != GRAFT_ODDS_UNKNOWN)
        BUILDER_MISUSE(builder, "odds of %u in a thousand", odds);
    return odds;
}

static void branch(graft_builder *builder, graft_value condition, graft_block if_true, graft_block if_false,
                   uint32_t odds)
{
    BUILDER_TRY(builder, );
    ir_branch(builder->ir, builder_condition(builder, condition), checked_block(builder, if_true),
              checked_block(builder, if_false), builder_odds(builder, odds));
}

static void *array_like(graft_builder *builder, const uint32_t *given, uint32_t count)
{
    if (count && !given)
        BUILDER_MISUSE(builder, "an array is missing");
    return ARENA_NEW(&builder->arena, uint32_t, count);
}

static void weighted_jump_table(graft_builder *builder, graft_value index, const graft_block *blocks,
                                uint32_t count, graft_block otherwise, const uint32_t *times)
{
    BUILDER_TRY(builder, );
    ir_block_id *ids = array_like(builder, blocks, count);
    for (uint32_t i = 0; i < count; i++)
        ids[i] = checked_block(builder, blocks[i]);
    ir_block_id from =
        ir_switch(builder->ir, builder_typed_value(builder, index, GRAFT_I32, "a table's index"), ids, count,
                  checked_block(builder, otherwise));
    /* One more run is spread over all the cases, so that none is taken for impossible. */
    float total = 1, unseen = 1 / ((float)count + 1);
    for (uint32_t i = 0; times && i <= count; i++)
        total += (float)times[i];
    for (uint32_t i = 0; times && i <= count; i++)
        ir_weigh_case(builder->ir, from, i, ((float)times[i] + unseen) / total);
}

static void jump_table(graft_builder *builder, graft_value index, const graft_block *blocks, uint32_t count,
                       graft_block otherwise)
{
    weighted_jump_table(builder, index, blocks, count, otherwise, NULL);
}

static ir_ref *typed_values(graft_builder *builder, const graft_value *values, const uint8_t *types,
                            uint32_t count, const char *role)
{
    ir_ref *refs = array_like(builder, values, count);
    for (uint32_t i = 0; i < count; i++)
        refs[i] = builder_typed_value(builder, values[i], types[i], role);
    return refs;
}

static void ret(graft_builder *builder, const graft_value *results)
{
    BUILDER_TRY(builder, );
    const graft_signature *signature = &builder->function->signature;
    ir_return(builder->ir,
              typed_values(builder, results, signature->results, signature->result_count, "a result"),
              signature->result_count);
}

static ir_call_site checked_call(graft_builder *builder, const graft_helper *helper, graft_value callee,
                                 const graft_value *arguments)
{
    if (!helper || helper->engine != builder->engine)
        BUILDER_MISUSE(builder, "a helper that is not this engine's");
    if (!callee && !helper->info.address)
        BUILDER_MISUSE(builder, "%s has no address, and the call gives none", helper->info.name);
    const graft_signature *signature = &helper->info.signature;
    char role[64] = "an argument of ";
    strncat(role, helper->info.name, sizeof role - strlen(role) - 1);
    ir_ref address = callee ? builder_typed_value(builder, callee, GRAFT_PTR, "a callee") : 0;
    builder->indirect_calls += address && !ir_is_constant(builder->function, address);
    return (ir_call_site){
        &helper->info,
        address,
        typed_values(builder, arguments, signature->parameters, signature->parameter_count, role),
        signature->parameter_count,
        signature->result_count,
        signature->results};
}

static graft_value call(graft_builder *builder, const graft_helper *helper, graft_value callee,
                        const graft_value *arguments, graft_value *results)
{
    for (uint32_t i = 0; helper && results && i < helper->info.signature.result_count; i++)
        results[i] = 0;
    BUILDER_TRY(builder, 0);
    ir_call_site site = checked_call(builder, helper, callee, arguments);
    ir_ref *refs = ARENA_NEW(&builder->arena, ir_ref, site.result_count + 1);
    ir_call_with(builder->ir, &site, refs);
    for (uint32_t i = 0; results && i < site.result_count; i++)
        results[i] = builder_handle(builder, refs[i]);
    return builder_handle(builder, refs[0]);
}

static void keep_reference(graft_builder *builder, graft_value reference)
{
    BUILDER_TRY(builder, );
    ir_ref ref = builder_typed_value(builder, reference, GRAFT_PTR, "a reference");
    if (!ir_is_constant(builder->function, ref))
        ir_call(builder->ir, &intrinsic_reference, &ref);
}

static graft_value was_unwound(graft_builder *builder)
{
    BUILDER_TRY(builder, 0);
    return builder_handle(builder, ir_call(builder->ir, &intrinsic_unwound, NULL));
}

static void tail_call(graft_builder *builder, const graft_helper *helper, graft_value callee,
                      const graft_value *arguments)
{
    BUILDER_TRY(builder, );
    ir_call_site site = checked_call(builder, helper, callee, arguments);
    ir_tail_call(builder->ir, &site);
}

static void unreachable(graft_builder *builder)
{
    BUILDER_TRY(builder, );
    ir_unreachable(builder->ir);
}

static graft_value snapshot(graft_builder *builder, uint64_t resume, const graft_value *values,
                            uint32_t count)
{
    BUILDER_TRY(builder, 0);
    if (builder->walker)
        BUILDER_MISUSE(builder, "a region's snapshots come from resume_point");
    if (count > MAX_SNAPSHOT_VALUES)
        arena_fail(&builder->arena, GRAFT_ERROR_LIMIT, "a snapshot of more than %d values",
                   MAX_SNAPSHOT_VALUES);
    ir_ref *refs = array_like(builder, values, count);
    for (uint32_t i = 0; i < count; i++)
        refs[i] = builder_value(builder, values[i]);
    return builder_handle(builder, ir_snapshot(builder->ir, resume, refs, count));
}

ir_ref builder_snapshot(graft_builder *builder, graft_value value)
{
    ir_ref ref = value ^ builder->salt;
    if (ref >= builder->function->count || ir_at(builder->function, ref)->op != IR_SNAPSHOT)
        BUILDER_MISUSE(builder, "a snapshot that is not this builder's");
    if (!builder->engine->exits->exit_hook.address)
        BUILDER_MISUSE(builder, "a guard needs the host to have an exit hook");
    return ref;
}

unsigned builder_guard_flags(graft_builder *builder, uint32_t flags)
{
    if (flags & ~(GRAFT_EXPECTED | GRAFT_FATAL | GRAFT_PLANTED))
        BUILDER_MISUSE(builder, "a guard has unknown flags");
    return flags;
}

static void guard(graft_builder *builder, graft_value condition, graft_value through, uint32_t flags)
{
    BUILDER_TRY(builder, );
    ir_guard(builder->ir, builder_condition(builder, condition), builder_snapshot(builder, through),
             builder_guard_flags(builder, flags));
}

static void exit_through(graft_builder *builder, graft_value through, uint32_t flags)
{
    BUILDER_TRY(builder, );
    ir_exit(builder->ir, builder_snapshot(builder, through), builder_guard_flags(builder, flags));
}

void builder_export_control(graft_api *api)
{
    api->block = block;
    api->begin = begin;
    api->begin_search = begin_search;
    api->jump = jump;
    api->branch = branch;
    api->jump_table = jump_table;
    api->weighted_jump_table = weighted_jump_table;
    api->ret = ret;
    api->call = call;
    api->keep_reference = keep_reference;
    api->was_unwound = was_unwound;
    api->tail_call = tail_call;
    api->unreachable = unreachable;
    api->snapshot = snapshot;
    api->guard = guard;
    api->exit = exit_through;
}
