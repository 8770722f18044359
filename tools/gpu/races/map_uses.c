// Which of its arguments a kernel uses as tensor maps, and in which direction. A tensor copy has the map's address in a
// register. This finds the instructions that may have set that, and those that fed them, and then works out the few
// values that each can have. Only the low half of an address is followed.
#include <stdlib.h>
#include <string.h>

#include "code.h"

// Stands for the address of the kernel's constant memory, which is not known. No small number is near it.
enum { CONSTANTS = 0x51000000, CONSTANT_BYTES = 1 << 16 };

// The driver keeps that address at one of these places in constant memory, and the first argument's at the other.
enum { PLACE_OF_CONSTANTS = 0xc0, PLACE_OF_ARGUMENTS = 0x198 };

// More than any kernel has maps. A value that goes round a loop and grows reaches this, and is then open.
enum { MOST_NUMBERS = 32 };

typedef struct {
    uint32_t numbers[MOST_NUMBERS];
    int count;
    bool is_open;          // it may be any other number too
    bool is_of_constants;  // it may have been made from CONSTANTS
} Value;

// A place is a register, a uniform register or a word on the stack, all in one numbering.
enum { STACK_POINTER = 1, ZERO_REGISTER = 255, FIRST_UNIFORM = 256, ZERO_UNIFORM = FIRST_UNIFORM + 63, STACK = 512 };

typedef struct {
    int first, count;
} Places;

// Either a place, and then the definitions that may have set it, or a value that is given.
typedef struct {
    int place;  // or NONE
    bool is_negated;
    Value given;
    int *definitions, definition_count;
} Operand;

typedef enum { COPY, EITHER, SUM, PRODUCT_AND_SUM, MIXTURE } Operation;

enum { OPERANDS = 3 };

// What one instruction puts in one place.
typedef struct {
    int at, place;
    Operation operation;
    Operand operands[OPERANDS];
    Value value;
} Definition;

typedef struct {
    const Flow *flow;
    Definition **definitions;
    int count;
} Slice;

// ---- What an instruction reads and writes

static bool is_uniform(Opcode opcode) { return opcode >= UNIFORM && opcode <= LAST_UNIFORM; }

static int register_at(Instruction instruction, int first_bit, bool is_of_warp) {
    return is_of_warp ? FIRST_UNIFORM + bits_of(instruction, first_bit, 6) : bits_of(instruction, first_bit, 8);
}

// The word on the stack that a local load or store begins at, or NONE.
static int stack_place(Instruction instruction) {
    return register_at(instruction, 24, false) == STACK_POINTER ? STACK + (int)bits_of(instruction, 40, 24) / 4 : NONE;
}

static int words_moved(Instruction instruction) {
    enum { TWO_WORDS = 5, FOUR_WORDS = 6 };
    const unsigned size = bits_of(instruction, 73, 3);
    return size == FOUR_WORDS ? 4 : size == TWO_WORDS ? 2 : 1;
}

// Comparisons, stores, barriers and the like. One that is missing here only makes a value open.
static bool sets_no_register(Opcode opcode) {
    static const uint16_t opcodes[] = {0x004, 0x00b, 0x00c, 0x01c, 0x02a, 0x02d, 0x02e, 0x044, 0x08c, 0x09c,
                                       0x118, 0x11a, 0x11b, 0x11d, 0x185, 0x186, 0x188, 0x18e, 0x18f, 0x192,
                                       0x1a6, 0x1ab, 0x1ae, 0x1af, 0x1bd, 0x1c5, 0x1c6, 0x1c7, 0x1c8, 0x1c9};
    for (int i = 0; i < COUNT_OF(opcodes); i++)
        if (opcodes[i] == opcode) return true;
    return (opcode >= FIRST_OF_CONTROL && opcode <= LAST_OF_CONTROL) ||
           (opcode >= TENSOR_LOAD && opcode <= BULK_REDUCE);
}

static Places places_set_by(Instruction instruction) {
    const Opcode opcode = opcode_of(instruction);
    if (opcode == STORE_LOCAL)
        return (Places){stack_place(instruction), stack_place(instruction) == NONE ? 0 : words_moved(instruction)};
    if (sets_no_register(opcode)) return (Places){NONE, 0};
    const Opcode plain = is_uniform(opcode) ? opcode - UNIFORM : opcode;
    const bool loads = opcode == UNIFORM_LOAD_CONSTANT || (opcode >= LOAD_GENERIC && opcode <= LOAD_SHARED);
    const int words = loads ? words_moved(instruction) : plain == WIDE_ADD || plain == WIDE_MULTIPLY_ADD ? 2 : 1;
    const bool is_of_warp = is_uniform(opcode) || opcode == SPECIAL_TO_UNIFORM || opcode == ELECT;
    return (Places){register_at(instruction, 16, is_of_warp), words};
}

static Operand number(uint32_t given) { return (Operand){NONE, .given = {{given}, 1}}; }
static Operand anything(void) { return (Operand){NONE, .given.is_open = true}; }

static Operand content_of(int place) {
    if (place == NONE) return anything();
    return place == ZERO_REGISTER || place == ZERO_UNIFORM ? number(0) : (Operand){.place = place};
}

static Operand constant_in(Instruction instruction) {
    const uint32_t bank_and_place = bits_of(instruction, 38, 21);
    if (bank_and_place != PLACE_OF_CONSTANTS && bank_and_place != PLACE_OF_ARGUMENTS) return anything();
    Operand address = number(CONSTANTS + (bank_and_place == PLACE_OF_ARGUMENTS ? FIRST_ARGUMENT : 0));
    address.given.is_of_constants = true;
    return address;
}

// The middle field is a register, a number, a constant or a uniform register. It is the second operand or the third.
static void read_operands(Instruction instruction, Operand operands[OPERANDS]) {
    enum { REGISTERS = 1, THIRD_NUMBER, THIRD_CONSTANT, SECOND_NUMBER, SECOND_CONSTANT, SECOND_UNIFORM, THIRD_UNIFORM };
    const bool is_of_warp = is_uniform(opcode_of(instruction));
    const unsigned form = bits_of(instruction, 9, 3);
    const bool is_number = form == THIRD_NUMBER || form == SECOND_NUMBER;
    const bool is_constant = form == THIRD_CONSTANT || form == SECOND_CONSTANT;
    const bool is_third = form == THIRD_NUMBER || form == THIRD_CONSTANT || form == THIRD_UNIFORM;
    Operand *middle = &operands[is_third ? 2 : 1];
    Operand *last = &operands[is_third ? 1 : 2];
    operands[0] = content_of(register_at(instruction, 24, is_of_warp));
    *last = content_of(register_at(instruction, 64, is_of_warp));
    *middle = is_number     ? number(bits_of(instruction, 32, 32))
              : is_constant ? constant_in(instruction)
                            : content_of(register_at(instruction, 32, is_of_warp || form != REGISTERS));
    operands[0].is_negated = bits_of(instruction, 72, 1);
    middle->is_negated = !is_number && bits_of(instruction, 63, 1);
    last->is_negated = bits_of(instruction, 75, 1);
}

static Definition copying(Operand source) { return (Definition){.operation = COPY, {source, number(0), number(0)}}; }

static Definition arithmetic_in(Instruction instruction) {
    const Opcode opcode = opcode_of(instruction);
    const bool adds_carry = bits_of(instruction, 74, 1);
    Definition result = {0};
    read_operands(instruction, result.operands);
    switch (is_uniform(opcode) ? opcode - UNIFORM : opcode) {
        case MOVE: return copying(result.operands[1]);
        case SELECT: return (Definition){.operation = EITHER, {result.operands[0], result.operands[1], number(0)}};
        case SHIFT_AND_ADD: return (Definition){.operation = MIXTURE, {anything(), result.operands[1], number(0)}};
        case LOGIC: result.operation = MIXTURE; return result;
        case ADD:
        case WIDE_ADD: result.operation = adds_carry ? MIXTURE : SUM; return result;
        case MULTIPLY_ADD:
        case WIDE_MULTIPLY_ADD: result.operation = adds_carry ? MIXTURE : PRODUCT_AND_SUM; return result;
        default: break;
    }
    if (opcode != SHORT_ADD) return copying(anything());
    return (Definition){.operation = SUM, {result.operands[0], result.operands[1], number(0)}};
}

// What an instruction puts in one word of its result.
static Definition definition_in(Instruction instruction, int word) {
    const Opcode opcode = opcode_of(instruction);
    const int first_source = register_at(instruction, 24, false);
    if (opcode == STORE_LOCAL) return copying(content_of(register_at(instruction, 32, false) + word));
    if (opcode == LOAD_LOCAL && stack_place(instruction) != NONE)
        return copying(content_of(stack_place(instruction) + word));
    if (word) return copying(anything());
    if (opcode == TO_UNIFORM) return copying(content_of(first_source));
    if (opcode == UNIFORM_LOAD_CONSTANT || (opcode == LOAD_CONSTANT && first_source == ZERO_REGISTER))
        return copying(constant_in(instruction));
    return arithmetic_in(instruction);
}

// ---- Which definitions matter

static int index_in(Slice *slice, int at, int place) {
    for (int i = 0; i < slice->count; i++)
        if (slice->definitions[i]->at == at && slice->definitions[i]->place == place) return i;
    const Instruction instruction = slice->flow->instructions[at];
    Definition added = place == NONE ? copying(content_of(register_at(instruction, 24, true)))
                                     : definition_in(instruction, place - places_set_by(instruction).first);
    added.at = at;
    added.place = place;
    *APPEND(slice->definitions, slice->count) = copy_of(&added, sizeof added);
    return slice->count - 1;
}

// A definition with a condition may leave the older value. It does not for a user under the same condition. Nor does
// a move to a uniform register, whose condition only picks the thread.
static bool replaces_for(Instruction definition, Instruction user) {
    const bool has_same_kind =
        is_uniform(opcode_of(definition)) ==
        (uses_tensor_map(user) || (is_uniform(opcode_of(user)) && opcode_of(user) != TO_UNIFORM));
    return guard_of(definition) == ALWAYS || opcode_of(definition) == TO_UNIFORM ||
           (has_same_kind && guard_of(definition) == guard_of(user));
}

static void find_definitions(Slice *slice, int user, Operand *operand) {
    const Flow *flow = slice->flow;
    bool *is_reached = allocate(flow->count, sizeof *is_reached);
    int *pending = allocate(flow->count + 1, sizeof *pending);
    int pending_count = 0;
    pending[pending_count++] = user;
    while (pending_count) {
        const Predecessors *before = &flow->predecessors[pending[--pending_count]];
        for (const int *at = before->all; at < before->all + before->count; at++) {
            if (is_reached[*at]) continue;
            is_reached[*at] = true;
            const Places set = places_set_by(flow->instructions[*at]);
            const bool defines = operand->place >= set.first && operand->place < set.first + set.count;
            if (defines)
                *APPEND(operand->definitions, operand->definition_count) = index_in(slice, *at, operand->place);
            if (!defines || !replaces_for(flow->instructions[*at], flow->instructions[user]))
                pending[pending_count++] = *at;
        }
    }
    operand->given.is_open = !operand->definition_count;
    free(is_reached);
    free(pending);
}

// ---- Their values

static void add_number(Value *value, uint32_t added) {
    for (int i = 0; i < value->count; i++)
        if (value->numbers[i] == added) return;
    if (value->count == MOST_NUMBERS)
        value->is_open = true;
    else
        value->numbers[value->count++] = added;
}

static void add_value(Value *value, const Value *added) {
    for (int i = 0; i < added->count; i++) add_number(value, added->numbers[i]);
    value->is_open |= added->is_open;
    value->is_of_constants |= added->is_of_constants;
}

static Value value_of(const Slice *slice, const Operand *operand) {
    Value value = operand->given;
    for (int i = 0; i < operand->definition_count; i++)
        add_value(&value, &slice->definitions[operand->definitions[i]]->value);
    return value;
}

static Value combined(const Value *a, const Value *b, bool multiplies) {
    Value result = {.is_open = a->is_open || b->is_open, .is_of_constants = a->is_of_constants || b->is_of_constants};
    for (int i = 0; i < a->count; i++)
        for (int j = 0; j < b->count; j++)
            add_number(&result, multiplies ? a->numbers[i] * b->numbers[j] : a->numbers[i] + b->numbers[j]);
    return result;
}

static Value result_of(const Slice *slice, const Definition *definition) {
    Value values[OPERANDS];
    const Operation operation = definition->operation;
    for (int i = 0; i < OPERANDS; i++) {
        values[i] = value_of(slice, &definition->operands[i]);
        for (int j = 0; j < values[i].count && definition->operands[i].is_negated; j++) values[i].numbers[j] *= -1u;
    }
    if (operation == EITHER) add_value(&values[0], &values[1]);
    if (operation == COPY || operation == EITHER) return values[0];
    const Value first_two = combined(&values[0], &values[1], operation == PRODUCT_AND_SUM);
    const Value all = combined(&first_two, &values[2], false);
    return operation == MIXTURE ? (Value){.is_open = true, .is_of_constants = all.is_of_constants} : all;
}

// Values only grow, and each has a limit, so this ends.
static void find_values(Slice *slice) {
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        for (int i = slice->count - 1; i >= 0; i--) {
            Value *value = &slice->definitions[i]->value;
            const Value old = *value;
            const Value result = result_of(slice, slice->definitions[i]);
            add_value(value, &result);
            has_grown |= value->count != old.count || value->is_open != old.is_open ||
                         value->is_of_constants != old.is_of_constants;
        }
    }
}

// ---- The result

static bool is_place_of_map(uint32_t address) {
    return address >= CONSTANTS + FIRST_ARGUMENT && address < CONSTANTS + CONSTANT_BYTES &&
           address % MAP_ALIGNMENT == 0;
}

static void add_map_use(MapUses *uses, MapUse added) {
    for (MapUse *known = uses->known; known < uses->known + uses->count; known++) {
        if (known->offset != added.offset) continue;
        known->is_written |= added.is_written;
        return;
    }
    *APPEND(uses->known, uses->count) = added;
}

static void add_copy(MapUses *uses, const Value *address, bool writes) {
    bool is_known = !address->is_open && address->count;
    for (int i = 0; i < address->count; i++) is_known &= is_place_of_map(address->numbers[i]);
    for (int i = 0; i < address->count && is_known; i++)
        add_map_use(uses, (MapUse){address->numbers[i] - CONSTANTS - FIRST_ARGUMENT, writes});
    if (is_known) return;
    uses->has_others |= !address->is_of_constants;
    uses->may_read_any |= address->is_of_constants && !writes;
    uses->may_write_any |= address->is_of_constants && writes;
}

// Each copy is given a definition of its own, of no place, which holds its map's address.
MapUses find_map_uses(const Flow *flow) {
    Slice slice = {.flow = flow};
    MapUses uses = {0};
    for (int at = 0; at < flow->count; at++)
        if (uses_tensor_map(flow->instructions[at])) index_in(&slice, at, NONE);
    const int copies = slice.count;
    for (int i = 0; i < slice.count; i++) {
        Definition *definition = slice.definitions[i];
        for (Operand *operand = definition->operands; operand < definition->operands + OPERANDS; operand++)
            if (operand->place != NONE) find_definitions(&slice, definition->at, operand);
    }
    find_values(&slice);
    for (int i = 0; i < slice.count; i++) {
        Definition *definition = slice.definitions[i];
        if (i < copies)
            add_copy(&uses, &definition->value, opcode_of(flow->instructions[definition->at]) != TENSOR_LOAD);
        for (int j = 0; j < OPERANDS; j++) free(definition->operands[j].definitions);
        free(definition);
    }
    free(slice.definitions);
    return uses;
}
