/* Operands and arithmetic. Operands favour the latest values, and constants on the right, because fold rules
 * and selection patterns span neighbouring instructions. */
#include "core/text/print.h"
#include "tests/random/generator.h"

#include "core/eval/lanes.h"

#include <stdarg.h>

value new_value(generator *g, ir_type type)
{
    value made = {++g->numbered, type};
    if (g->scope.values < MOST_VALUES)
        g->values[g->scope.values++] = made;
    return made;
}

ir_type pick_type(generator *g, unsigned set)
{
    if (!(set & g->type_set))
        return GRAFT_I32;
    for (;;) {
        ir_type type = (ir_type)below(g, IR_TYPE_COUNT);
        if ((set & g->type_set) >> type & 1)
            return type;
    }
}

/* Its number is 0 if there is none. */
static value find_value(generator *g, ir_type type)
{
    uint32_t count = g->scope.values;
    uint32_t back = percent(g, g->has_pressure ? 35 : 60) ? below(g, 2) : below(g, count + 1);
    for (uint32_t i = 0; i < count; i++) {
        value found = g->values[count - 1 - (back + i) % count];
        if (found.type == type)
            return found;
    }
    return (value){0, type};
}

value pick_value(generator *g, ir_type type)
{
    value found = find_value(g, type);
    return found.number ? found : define(g, type, "const.%t %d", type, (int)below(g, 100));
}

static void put_constant(generator *g, ir_type type, graft_bits bits)
{
    emit(g, "%t ", type);
    text_print_value(g->out, type, &bits);
}

static void put_integer(generator *g, ir_type type, int64_t integer)
{
    graft_bits bits = {0};
    for (unsigned lane = 0; lane < ir_types[type].lanes; lane++)
        eval_set_lane(&bits, type, lane, (uint64_t)integer);
    put_constant(g, type, bits);
}

static void put_operand(generator *g, ir_type type, uint32_t constant_chance)
{
    value found = percent(g, constant_chance) ? (value){0} : find_value(g, type);
    if (found.number)
        emit(g, "%n", found);
    else
        put_constant(g, type, dice_value(&g->dice, type));
}

static void put_snapshot(generator *g)
{
    uint32_t count = below(g, g->has_pressure ? 24 : 5);
    emit(g, percent(g, 10) ? "[%d0000000000" : "[%d", (int)++g->resume_points);
    for (uint32_t i = 0; i < count; i++) {
        emit(g, i ? ", " : ": ");
        put_operand(g, pick_type(g, ALL_TYPES), 10);
    }
    pointer object = percent(g, 60) ? find_object(g) : (pointer){0};
    if (object.number)
        emit(g, count ? ", p%d" : ": p%d", (int)object.number);
    emit(g, "]");
}

static void put_formatted(generator *g, const char *format, va_list arguments)
{
    static const char *const guard_flags[8] = {" expected", " fatal", " planted", "", "", "", "", ""};
    for (; *format; format++) {
        if (*format != '%') {
            putc_unlocked(*format, g->out);
            continue;
        }
        char kind = *++format;
        ir_type type = strchr("tkcxv", kind) ? va_arg(arguments, ir_type) : GRAFT_VOID;
        switch (kind) {
        case 's': (void)fputs(va_arg(arguments, const char *), g->out); break;
        case 'd': (void)fprintf(g->out, "%d", va_arg(arguments, int)); break;
        case 't': (void)fputs(type == (ir_type)POINTER ? "ptr" : ir_types[type].name, g->out); break;
        case 'n': (void)fprintf(g->out, "v%u", va_arg(arguments, value).number); break;
        case 'c': put_integer(g, type, va_arg(arguments, int64_t)); break;
        case 'S': put_snapshot(g); break;
        case 'G': (void)fputs(guard_flags[below(g, 8)], g->out); break;
        default: put_operand(g, type, kind == 'k' ? 100 : kind == 'v' ? 35 : 2);
        }
    }
}

void emit(generator *g, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    put_formatted(g, format, arguments);
    va_end(arguments);
}

value define(generator *g, ir_type type, const char *format, ...)
{
    va_list arguments;
    emit(g, "    v%d: %t = ", (int)g->numbered + 1, type);
    va_start(arguments, format);
    put_formatted(g, format, arguments);
    va_end(arguments);
    emit(g, "\n");
    return new_value(g, type);
}

value without_nan(generator *g, value number)
{
    if (!ir_is_float(ir_lane_type(number.type)))
        return number;
    return define(g, number.type, "flesser %t inf, %n", number.type, number);
}

static bool is_wanted(const generator *g, unsigned op)
{
    bool saturates = (op >= IR_SADD_SAT && op <= IR_Q15_MUL_SAT) ||
                     (op >= IR_STRUNC_SAT && op <= IR_SUTRUNC_SAT) || ir_ops[op].form == IR_FORM_NARROW;
    if (!ir_ops[op].name || ir_ops[op].form < IR_FORM_UNARY || ir_ops[op].form >= IR_FORM_CHECKED)
        return false;
    return (!saturates || g->groups & GROUP_SATURATION) &&
           (!ir_has(op, IR_PARTIAL) || g->groups & GROUP_DIVISION);
}

/* The result's type, or GRAFT_VOID, for an operation whose main operand has `type`. */
static ir_type type_operation(generator *g, unsigned op, ir_type type, ir_type operands[3])
{
    operands[0] = operands[1] = type;
    operands[2] = GRAFT_VOID;
    switch (ir_ops[op].form) {
    case IR_FORM_UNARY:
    case IR_FORM_CONVERT:
    case IR_FORM_REDUCE: operands[1] = GRAFT_VOID; break;
    case IR_FORM_SHIFT:
    case IR_FORM_EXTRACT: operands[1] = GRAFT_I32; break;
    case IR_FORM_TERNARY: operands[2] = type; break;
    case IR_FORM_SHUFFLE: operands[2] = GRAFT_I8X16; break;
    case IR_FORM_SELECT: operands[0] = GRAFT_I32, operands[2] = type; break;
    case IR_FORM_INSERT: operands[1] = ir_lane_type(type), operands[2] = GRAFT_I32; break;
    default: break;
    }
    ir_type result = GRAFT_VOID;
    for (int attempt = ir_ops[op].form == IR_FORM_CONVERT ? 8 : 1; attempt && !result; attempt--)
        result = ir_result_type(op, pick_type(g, ALL_TYPES), operands[0], operands[1], operands[2]);
    return result;
}

/* Keeps clear of division by 0 and of minimum / -1, in each of the ways that hosts do. */
static void write_division(generator *g, const char *name, ir_type type)
{
    value x = pick_value(g, type), y = pick_value(g, type);
    graft_bits bits = dice_value(&g->dice, type);
    int64_t constant = eval_signed_lane(&bits, type, 0);
    uint32_t way = below(g, 8);
    if (way < 3) {
        define(g, type, "%s %n, %c", name, x, type, constant == 0 || constant == -1 ? 7 : constant);
    } else if (way == 3) {
        x = define(g, type, "sar %n, 1", x);
        y = define(g, type, "or %n, 1", y);
        define(g, type, "%s %n, %n", name, x, y);
    } else if (way == 4) {
        y = define(g, type, "and %n, 63", y);
        y = define(g, type, "add %n, 1", y);
        define(g, type, "%s %n, %n", name, x, y);
    } else {
        value shifted = define(g, type, "add %n, 1", y);
        value is_safe = define(g, GRAFT_I32, "ugt %n, 1", shifted);
        if (way == 5 && g->groups & GROUP_GUARDS) {
            emit(g, "    guard %n, %S%G\n", is_safe);
        } else if (way == 6 && g->groups & GROUP_BRANCHES) {
            int safe = (int)++g->numbered, join = (int)++g->numbered;
            emit(g, "    branch %n, b%d, b%d(%n) odds 500\nb%d:\n", is_safe, safe, join, x, safe);
            scope before = g->scope;
            value quotient = define(g, type, "%s %n, %n", name, x, y);
            g->scope = before;
            emit(g, "    jump b%d(%n)\nb%d(%n: %t):\n", join, quotient, join, new_value(g, type), type);
            return;
        } else {
            y = define(g, type, "select %n, %n, 3", is_safe, y);
        }
        define(g, type, "%s %n, %n", name, x, y);
    }
}

/* Lanes of one size that follow a pattern, as those of most instructions do, or none. */
static void write_shuffle(generator *g, ir_type type)
{
    value x = without_nan(g, pick_value(g, type));
    value y = percent(g, 25) ? define(g, type, "const.%t 0", type) : without_nan(g, pick_value(g, type));
    uint32_t size = 1u << below(g, 4), lanes = 16 / size, pattern = below(g, 8), start = below(g, 2 * lanes);
    char mask[16 * 4 + 1], *end = mask;
    for (uint32_t lane = 0; lane < lanes; lane++) {
        uint32_t any = below(g, 2 * lanes);
        const uint32_t picks[8] = {any,
                                   any % lanes,
                                   start,
                                   lane + start,
                                   2 * lane + start % 2,
                                   lane ^ start,
                                   lane / 2 + lane % 2 * lanes + start % 2 * lanes / 2,
                                   lane + any % 2 * lanes};
        for (uint32_t byte = 0; byte < size; byte++)
            end += sprintf(end, ", %u", picks[pattern] % (2 * lanes) * size + byte);
    }
    define(g, type, "shuffle %n, %n, <%s>", x, y, mask + 2);
}

static void write_typed(generator *g, unsigned op, ir_type result, const ir_type operands[3])
{
    const char *name = ir_ops[op].name;
    if (ir_has(op, IR_PARTIAL)) {
        write_division(g, name, result);
    } else if (op == IR_SHUFFLE) {
        write_shuffle(g, result);
    } else if (op == IR_BITCAST) {
        define(g, result, "bitcast.%t %n", result, without_nan(g, pick_value(g, operands[0])));
    } else if (op == IR_FCOPYSIGN) {
        define(g, result, "fcopysign %v, %n", result, without_nan(g, pick_value(g, result)));
    } else if (op == IR_SELECT) {
        define(g, result, "select %n, %v, %v", write_condition(g, false), result, result);
    } else if (ir_ops[op].form == IR_FORM_CONVERT) {
        define(g, result, "%s.%t %x", name, result, operands[0]);
    } else if (ir_ops[op].form == IR_FORM_SHIFT && percent(g, 50)) {
        define(g, result, "%s %x, %d", name, result, (int)below(g, ir_lane_bits(result)));
    } else {
        const char *format = operands[2]      ? "%s %x, %v, %v"
                             : !operands[1]   ? "%s %x"
                             : percent(g, 15) ? "%s %v, %x"
                                              : "%s %x, %v";
        define(g, result, format, name, operands[0], operands[1], operands[2]);
    }
}

/* A value that only lowering finds to be constant, so that the stages before it choose forms for
 * a variable. */
static void write_late_constant(generator *g, ir_type type)
{
    ir_type lane = ir_lane_type(type);
    value narrow = pick_value(g, GRAFT_I16);
    value late = define(g, GRAFT_I32, "ssub_overflows %n, %n", narrow, narrow);
    if (!ir_is_integer(lane))
        return;
    if (lane != GRAFT_I32)
        late = define(g, lane, "%s.%t %n", lane < GRAFT_I32 ? "trunc" : "zext", lane, late);
    if (percent(g, 70))
        late = define(g, lane, "add %n, %k", late, lane);
    if (type != lane)
        define(g, type, "splat.%t %n", type, late);
}

void write_operation(generator *g)
{
    static const uint8_t common[] = {IR_ADD, IR_ADD, IR_SUB,  IR_MUL,  IR_AND,   IR_OR,     IR_XOR,  IR_SHL,
                                     IR_SHR, IR_SAR, IR_SEXT, IR_ZEXT, IR_TRUNC, IR_SELECT, IR_FADD, IR_FMUL};
    for (;;) {
        uint32_t source = below(g, 4);
        unsigned op = source == 0   ? common[below(g, sizeof common)]
                      : source == 1 ? g->favourite_ops[below(g, sizeof g->favourite_ops)]
                                    : below(g, IR_LOAD);
        ir_type type = percent(g, 60) ? g->values[g->scope.values - 1].type : pick_type(g, ALL_TYPES),
                operands[3];
        ir_type result = is_wanted(g, op) ? type_operation(g, op, type, operands) : GRAFT_VOID;
        if (result != GRAFT_VOID) {
            if (g->groups & GROUP_NARROW && percent(g, 3))
                write_late_constant(g, operands[operands[1] && percent(g, 75)]);
            write_typed(g, op, result, operands);
            return;
        }
    }
}

static const char *pick_comparison(generator *g, ir_type type)
{
    return ir_ops[ir_is_float(ir_lane_type(type)) ? IR_FEQ + below(g, IR_FUNORDERED - IR_FEQ + 1)
                                                  : IR_EQ + below(g, IR_UGT - IR_EQ + 1)]
        .name;
}

static value write_likely_condition(generator *g)
{
    ir_type type = pick_type(g, SCALAR_INTEGERS);
    value x = pick_value(g, type);
    int64_t limit = ir_signed_max(type) >> below(g, 2);
    switch (below(g, 6)) {
    case 0: return define(g, GRAFT_I32, "ne %n, %k", x, type);
    case 1: return define(g, GRAFT_I32, "slt %n, %c", x, type, limit);
    case 2: return define(g, GRAFT_I32, "sgt %n, %c", x, type, -limit);
    case 3: return define(g, GRAFT_I32, "ult %n, 62", define(g, type, "and %n, 63", x));
    case 4: return define(g, GRAFT_I32, "uge %n, %x", define(g, type, "or %n, -4", x), type);
    default:
        return define(g, GRAFT_I32, "sle %n, %x", define(g, type, "or %n, %c", x, type, -limit - 1), type);
    }
}

static bool is_available(const generator *g, value wanted)
{
    for (uint32_t i = 0; i < g->scope.values; i++)
        if (g->values[i].number == wanted.number)
            return true;
    return false;
}

value write_condition(generator *g, bool is_likely)
{
    ir_type type = pick_type(g, SCALAR_INTEGERS | C_TYPES), integer = pick_type(g, SCALAR_INTEGERS);
    value earlier = g->last_condition, made;
    uint32_t way = below(g, 12);
    if (way == 0 && is_available(g, earlier))
        return earlier;
    if (is_likely && percent(g, 92))
        made = write_likely_condition(g);
    else if (way == 1)
        made = pick_value(g, GRAFT_I32);
    else if (way == 2)
        made = define(g, GRAFT_I32, "eq %n, 0", define(g, integer, "and %x, %v", integer, integer));
    else if (way == 3)
        made =
            define(g, GRAFT_I32, "%s %x, %v", ir_ops[IR_SADD_OVERFLOWS + below(g, 3)].name, integer, integer);
    else
        made = define(g, GRAFT_I32, "%s %x, %v", pick_comparison(g, type), type, type);
    if (way == 4 && is_available(g, earlier))
        made = define(g, GRAFT_I32, percent(g, 50) ? "and %n, %n" : "or %n, %n", earlier, made);
    return g->last_condition = made;
}

void write_checked_operation(generator *g)
{
    ir_type type = pick_type(g, SCALAR_INTEGERS);
    const char *name = ir_ops[IR_ADD_CHECKED + below(g, 3)].name;
    value x = pick_value(g, type);
    if (percent(g, 50))
        x = define(g, type, "sar %n, %d", x, (int)below(g, ir_lane_bits(type)));
    if (percent(g, 50))
        define(g, type, "%s %n, %d, %S%G", name, x, (int)below(g, 9) - 3);
    else
        define(g, type, "%s %n, %v, %S%G", name, x, type);
}

/* Widen, add or subtract, clamp, narrow; the limits are sometimes one off. */
static void write_clamped(generator *g, ir_type narrow, ir_type wide)
{
    bool is_signed = percent(g, 50);
    const char *extend = is_signed ? "sext.%t %x" : "zext.%t %x";
    value x = define(g, wide, extend, wide, narrow), y = define(g, wide, extend, wide, narrow);
    value sum = define(g, wide, percent(g, 50) ? "add %n, %n" : "sub %n, %n", x, y);
    int64_t highest = (is_signed ? ir_signed_max(narrow) : (int64_t)ir_lane_mask(narrow)) - percent(g, 10);
    if (percent(g, 80))
        sum = define(g, wide, "smax %n, %c", sum, wide, is_signed ? ir_signed_min(narrow) : 0);
    sum = define(g, wide, percent(g, 75) ? "smin %n, %c" : "umin %n, %c", sum, wide, highest);
    define(g, narrow, "trunc.%t %n", narrow, sum);
}

static void write_vector_idiom(generator *g, ir_type type)
{
    static const char *const extensions[] = {"sext", "zext", "sext_high", "zext_high"};
    value x = pick_value(g, type);
    if (type != GRAFT_I64X2 && percent(g, 50)) {
        const char *extension = extensions[below(g, 4)];
        value left = define(g, type + 1, "%s.%t %n", extension, type + 1, x);
        value right = define(g, type + 1, "%s.%t %x", percent(g, 80) ? extension : "zext", type + 1, type);
        define(g, type + 1, "mul %n, %n", left, right);
    } else {
        value mask = define(g, type, "%s %n, %v", pick_comparison(g, type), x, type);
        define(g, type, "bit_select %n, %v, %v", mask, type, type);
    }
}

/* Shapes of two or three instructions that a fold rule or a target treats as one. */
void write_idiom(generator *g)
{
    static const char *const inner[] = {"neg %n",     "not %n",     "shl %n, 2",  "sar %n, 3", "shr %n, 1",
                                        "mul %n, %x", "sub %n, %x", "add %n, %v", "xor %n, %x"};
    static const uint8_t outer[] = {IR_ADD, IR_SUB, IR_AND, IR_OR, IR_XOR};
    ir_type type = pick_type(g, SCALAR_INTEGERS), other = pick_type(g, ALL_TYPES);
    value x = pick_value(g, type), y = pick_value(g, type);
    int width = (int)ir_lane_bits(type), count = 1 + (int)below(g, width - 1);
    uint32_t way = below(g, 8);
    if (type == GRAFT_I64 && percent(g, 20)) {
        write_long_product(g);
    } else if (type == GRAFT_I32 && percent(g, 10)) {
        write_byte_swap(g);
    } else if (ir_is_vector(other) && other <= GRAFT_I64X2) {
        write_vector_idiom(g, other);
    } else if (ir_is_integer(other) && other > type && way < 4) {
        write_clamped(g, type, other);
    } else if (way == 0) {
        value left = define(g, type, "shl %n, %d", x, count);
        define(g, type, "or %n, %n", left,
               define(g, type, "shr %n, %d", percent(g, 80) ? x : y, width - count));
    } else if (way == 1) {
        value left = define(g, type, "shl %n, %d", x, count);
        define(g, type, percent(g, 50) ? "shr %n, %d" : "sar %n, %d", left, count);
    } else if (way == 2) {
        value masked = define(g, GRAFT_I32, "and %x, %d", GRAFT_I32, (8 << below(g, 4)) - 1);
        define(g, type, "%s %n, %n", ir_ops[IR_SHL + below(g, 5)].name, x, masked);
    } else if (way == 3) {
        define(g, type, "select %n, %n, %n",
               define(g, GRAFT_I32, "%s %n, %n", pick_comparison(g, type), x, y), x, y);
    } else {
        value first = define(g, type, inner[below(g, sizeof inner / sizeof *inner)], x, type);
        if (way == 4)
            define(g, GRAFT_I32, percent(g, 50) ? "%s %n, 0" : "%s %n, %n", percent(g, 50) ? "eq" : "slt",
                   first, y);
        else
            define(g, type, "%s %n, %n", ir_ops[outer[below(g, sizeof outer)]].name, way == 5 ? first : y,
                   way == 5 ? y : first);
    }
}
