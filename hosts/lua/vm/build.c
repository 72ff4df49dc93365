/* Holds layout.h against the running Lua: sets things through the API and reads them through the layouts.
 * Scalars are compared before the pointers beside them are followed, so another build is refused without a
 * crash. */
#include "hosts/lua/vm/build.h"
#include "hosts/lua/vm/arrays.h"
#include "hosts/lua/vm/bytecode.h"
#include <link.h>
#include <string.h>

vm_build this_build;

static const vm_value *top_value(const lua_State *L)
{
    return L->top - 1;
}

/* The N of 5.x.N, or -1 in another version. */
static int release(void)
{
    static const char prefix[] = {'L', 'u', 'a', ' ', '5', '.', '0' + LUA_VERSION_NUM % 100, '.', '\0'};
    const char *volatile ident = lua_ident;
    const char *found = ident ? strstr(ident, prefix) : NULL;
    if (!found)
        return -1;
    const char *digits = found + sizeof prefix - 1;
    return digits[0] && digits[1] == ' ' ? digits[0] - '0' : -1;
}

/* The segment of constants of the file that Lua was linked into. */
typedef struct lua_object {
    const char *constants;
    size_t length;
} lua_object;

static int find_lua_object(struct dl_phdr_info *info, size_t size, void *found)
{
    (void)size;
    for (const ElfW(Phdr) *header = info->dlpi_phdr; header < info->dlpi_phdr + info->dlpi_phnum; header++) {
        const char *start = (const char *)(info->dlpi_addr + header->p_vaddr);
        if (header->p_type == PT_LOAD && (uintptr_t)lua_ident - (uintptr_t)start < header->p_filesz) {
            *(lua_object *)found = (lua_object){start, header->p_filesz};
            return true;
        }
    }
    return false;
}

/* Where Graft is linked in, the text is in the same segment. It must be an array, which no linker merges. */
static bool has_text(const lua_object *object, const char *text)
{
    const char *found = memmem(object->constants, object->length, text, strlen(text));
    if (found == text)
        found = memmem(text + 1, object->length - (size_t)(text + 1 - object->constants), text, strlen(text));
    return found != NULL;
}

/* LUAI_MAXSTACK decides where the pseudo-indices start. The rest size structs that Lua fills in. */
static bool limits_match(lua_State *L)
{
    union {
        lua_Debug level;
        char room[16 * LUA_IDSIZE + sizeof(lua_Debug)];
    } probe = {0};
    luaL_Buffer buffer;
    if (lua_absindex(L, LUA_REGISTRYINDEX) != LUA_REGISTRYINDEX ||
        lua_absindex(L, LUA_REGISTRYINDEX + 1) == LUA_REGISTRYINDEX + 1 || !lua_getstack(L, 0, &probe.level))
        return false;
    luaL_buffinit(L, &buffer);
    return (void *)probe.level.i_ci == L->call && buffer.size == LUAL_BUFFERSIZE &&
           buffer.b + LUAL_BUFFERSIZE == (char *)(&buffer + 1) &&
           L->call->top == L->call->function + 2 + LUA_MINSTACK /* With one argument. */;
}

static int do_nothing(lua_State *L)
{
    (void)L;
    return 0;
}

static bool may_call_at_depth(lua_State *L, uint32_t depth)
{
    uint32_t c_calls = L->c_calls;
    add_c_calls(L, (int)(depth - c_depth(L)));
    lua_pushcfunction(L, do_nothing);
    bool may_call = lua_pcall(L, 0, 0, 0) == LUA_OK;
    L->c_calls = c_calls;
    return may_call;
}

static bool stack_matches(lua_State *L)
{
    uintptr_t before = (uintptr_t)L->top;
    lua_pushnil(L);
    return (uintptr_t)L->top - before == sizeof(vm_value) && L->top > L->stack && L->top <= L->stack_end &&
           limits_match(L) && L->call->kind == call_kind(1, CALL_IS_C) &&
           L->top - L->call->function == lua_gettop(L) + 1;
}

static bool numbers_match(lua_State *L)
{
    if (lua_stringtonumber(L, "81985529216486895") == 0 || top_value(L)->tag != TAG_INTEGER ||
        top_value(L)->as.integer != 0x0123456789abcdef)
        return false;
    if (lua_stringtonumber(L, "0.1") == 0 || top_value(L)->tag != TAG_FLOAT || top_value(L)->as.number != 0.1)
        return false;
    lua_pushboolean(L, 1);
    return top_value(L)->tag == TAG_TRUE && !is_false(top_value(L));
}

static void probe_hook(lua_State *L, lua_Debug *event)
{
    (void)L;
    (void)event;
}

static bool states_match(lua_State *L)
{
    void *data;
    vm_global *global = L->global;
    if (global->allocate != lua_getallocf(L, &data) || global->allocator_data != data)
        return false;
    if (global->registry.as.pointer != lua_topointer(L, LUA_REGISTRYINDEX))
        return false;
    lua_pushlightuserdata(L, NULL);
    lua_newtable(L);
    lua_setmetatable(L, -2);
    if (!lua_getmetatable(L, -1) || global->type_metatables[LUA_TLIGHTUSERDATA] != lua_topointer(L, -1))
        return false;
    lua_State *thread = lua_newthread(L);
    lua_sethook(thread, probe_hook, LUA_MASKCOUNT, 77);
    return thread->hook == probe_hook && thread->hook_mask == LUA_MASKCOUNT && thread->hook_period == 77 &&
           thread->hook_countdown == 77 && thread->call == &thread->base_call &&
           thread->next_with_upvalues == thread && !*spare_word(global) &&
           strcmp(string_bytes(global->event_names[EVENT_INDEX]), "__index") == 0 &&
           strcmp(string_bytes(global->event_names[EVENT_CALL]), "__call") == 0;
}

/* Finds LUAI_HASHLIMIT on the way. */
static bool hashes_match(lua_State *L, vm_build *build)
{
    enum { LEAST_BITS = 4, MOST_BITS = 9 };
    char text[1 << MOST_BITS];
    for (size_t at = 0; at < sizeof text; at++)
        text[at] = (char)at;
    lua_createtable(L, 0, 1);
    lua_pushlstring(L, text, sizeof text);
    const vm_string *string = top_value(L)->as.string;
    lua_pushboolean(L, true);
    lua_rawset(L, -3);
    lua_pushlstring(L, text, SHORT_STRING_LIMIT);
    for (build->hashed_length_bits = LEAST_BITS; build->hashed_length_bits <= MOST_BITS;
         build->hashed_length_bits++)
        if (string->hash == hash_bytes(text, sizeof text, L->global->seed))
            return top_value(L)->as.string->hash == hash_bytes(text, SHORT_STRING_LIMIT, L->global->seed);
    return false;
}

static bool strings_match(lua_State *L, vm_build *build)
{
    char text[SHORT_STRING_LIMIT + 1];
    memset(text, 'g', sizeof text);
    const char *bytes = lua_pushlstring(L, text, sizeof text);
    const vm_string *string = top_value(L)->as.string;
    if (top_value(L)->tag != TAG_LONG_STRING || string_bytes(string) != bytes ||
        string->long_length != sizeof text)
        return false;
    build->long_string_mark = string->short_length;

    lua_pushlstring(L, text, SHORT_STRING_LIMIT);
    string = top_value(L)->as.string;
    return top_value(L)->tag == TAG_SHORT_STRING && string->short_length == SHORT_STRING_LIMIT &&
           hashes_match(L, build);
}

static bool tables_match(lua_State *L, vm_build *build)
{
    enum { NODES = 8, KEY = 1005 };
    lua_newtable(L);
    const vm_table *empty = top_value(L)->as.table;
    if (top_value(L)->tag != TAG_TABLE || has_nodes(empty) ||
        (empty->flags & NEW_TABLE_FLAGS) != NEW_TABLE_FLAGS)
        return false;
    build->empty_node = empty->nodes;

    lua_createtable(L, 3, NODES);
    const vm_table *table = top_value(L)->as.table;
    if (table->limit != 3 || table->log_nodes != 3 || free_bound(table) != table->nodes + NODES)
        return false;
    lua_pushinteger(L, 5);
    lua_rawseti(L, -2, 2);
    if (*element_tag(table, 1) != TAG_INTEGER || element_payload(table, 1)->integer != 5)
        return false;
    lua_pushinteger(L, 7);
    lua_rawseti(L, -2, KEY);
    build->integers_hash_by_mask = table->nodes[KEY % NODES].key_tag == TAG_INTEGER;
    const vm_node *node = &table->nodes[KEY % (build->integers_hash_by_mask ? NODES : NODES - 1)];
    lua_pushvalue(L, -2);
    lua_setmetatable(L, -2);
    return node->key_tag == TAG_INTEGER && node->key.integer == KEY && node->payload.integer == 7 &&
           table->metatable == empty;
}

static bool functions_match(lua_State *L)
{
    static const char source[] = "local kept, other = 'constant' return function(a, ...) return kept end";
    if (luaL_loadbuffer(L, source, sizeof source - 1, "=probe") != LUA_OK || top_value(L)->tag != TAG_CLOSURE)
        return false;
    const vm_proto *proto = top_value(L)->as.closure->proto;
    if (proto->kind != KIND_PROTO || !has_varargs(proto) || proto->constant_count != 1 ||
        proto->child_count != 1 || proto->local_count != 2 || proto->line_count != proto->code_count)
        return false;
    const vm_proto *child = proto->children[0];
    return opcode_of(proto->code[entry_pc(proto) + 2]) == OP_CLOSURE &&
           strcmp(string_bytes(proto->source), "=probe") == 0 &&
           strcmp(string_bytes(proto->locals[1].name), "other") == 0 && child->parameter_count == 1 &&
           child->captures[0].in_stack && line_at(child, 1) == 1;
}

static bool division_errors_are_misplaced(lua_State *L)
{
    static const char source[] = "local zero = #''\nreturn 1 // zero";
    if (luaL_loadbuffer(L, source, sizeof source - 1, "=") == LUA_OK)
        lua_pcall(L, 0, 1, 0);
    return strncmp(lua_tostring(L, -1), ":1:", 3) == 0;
}

/* An exception passes this frame by, and the lua_pcall around it puts the catcher back. */
static int catch_own_error(lua_State *L)
{
    vm_catcher catcher = {.previous = L->catcher};
    lua_pushnil(L);
    L->catcher = &catcher;
    if (_setjmp(catcher.place) == 0)
        lua_error(L);
    L->catcher = catcher.previous;
    lua_pushboolean(L, catcher.status == LUA_ERRRUN);
    return 1;
}

static bool throws_by_longjmp(lua_State *L)
{
    lua_pushcfunction(L, catch_own_error);
    return lua_pcall(L, 0, 1, 0) == LUA_OK && lua_toboolean(L, -1);
}

static int probe_layouts(lua_State *L)
{
    vm_build *build = lua_touserdata(L, 1);
    lua_settop(L, 0);
    bool matches = stack_matches(L) && lua_checkstack(L, 3 * LUA_MINSTACK) && numbers_match(L) &&
                   states_match(L) && strings_match(L, build) && tables_match(L, build) &&
                   functions_match(L) && may_call_at_depth(L, C_DEPTH_LIMIT - 2) &&
                   !may_call_at_depth(L, C_DEPTH_LIMIT - 1);
    build->misplaces_division_errors = matches && division_errors_are_misplaced(L);
    build->throws_by_longjmp = matches && throws_by_longjmp(L);
    lua_pushboolean(L, matches);
    return 1;
}

const char *check_build(void)
{
    static const char assertion[] = "not enough elements in the stack\"", usage[] = "execute string 'stat'";
    if (release() < FIRST_RELEASE || release() > LAST_RELEASE)
        return "this module is not for this release of Lua, but for " RELEASES;
    lua_object object = {"", 0};
    dl_iterate_phdr(find_lua_object, &object);
    if (has_text(&object, assertion)) /* Compiled code's frames would fail them. */
        return "this build of Lua has assertions in its API";
    this_build.is_interpreter = has_text(&object, usage);
    lua_State *L = luaL_newstate();
    if (!L)
        return "out of memory";
    this_build.collector_running = LUA_VERSION_NUM * 10 + release() <= 5043;
    lua_pushcfunction(L, probe_layouts);
    lua_pushlightuserdata(L, &this_build);
    bool matches = lua_pcall(L, 1, 1, 0) == LUA_OK && lua_toboolean(L, -1);
    lua_close(L);
    return matches ? NULL : "this build of Lua has other limits, or lays out its objects in an unknown way";
}
