// What a kernel's machine code shows, and the Sanitizer API does not tell: which tensor maps it loads and stores with,
// and whether it waits for the kernel before it. A tensor map describes an array to the unit that makes bulk copies
// (TMA). NVIDIA documents neither the code nor the map. The layouts here are those of compute capability 9.0, as
// nvdisasm and cuTensorMapEncodeTiled show them, and whatever does not fit them is reported as not seen.
#pragma once

#include "../../order/conflicts.h"

// ---- One instruction

typedef struct {
    uint64_t low, high;
} Instruction;

// An instruction for a whole warp has registers of its own. Its opcode is that of the ordinary one, plus UNIFORM.
typedef enum {
    MOVE = 0x002,
    SELECT = 0x007,
    ADD = 0x010,
    SHIFT_AND_ADD = 0x011,
    LOGIC = 0x012,
    WIDE_ADD = 0x017,
    MULTIPLY_ADD = 0x024,
    WIDE_MULTIPLY_ADD = 0x025,
    AWAIT_EARLIER_KERNEL = 0x02e,
    ELECT = 0x02f,
    SHORT_ADD = 0x036,
    UNIFORM = 0x080,
    UNIFORM_LOAD_CONSTANT = 0x0b9,
    TO_UNIFORM = 0x0ca,
    LAST_UNIFORM = 0x0ff,
    FIRST_OF_CONTROL = 0x141,
    FAR_CALL = 0x143,
    NEAR_CALL = 0x144,
    BRANCH = 0x147,
    COMPUTED_BRANCH = 0x149,
    JUMP = 0x14a,
    COMPUTED_JUMP = 0x14c,
    EXIT = 0x14d,
    RETURN = 0x150,
    LAST_OF_CONTROL = 0x15d,
    LOAD_GENERIC = 0x180,
    LOAD_GLOBAL = 0x181,
    LOAD_CONSTANT = 0x182,
    LOAD_LOCAL = 0x183,
    LOAD_SHARED = 0x184,
    STORE_GENERIC = 0x185,
    STORE_GLOBAL = 0x186,
    STORE_LOCAL = 0x187,
    ATOMIC_GENERIC = 0x18a,
    COMPARE_AND_SWAP_GENERIC = 0x18b,
    REDUCE_GLOBAL = 0x18e,
    ATOMIC_FLOAT_GENERIC = 0x1a2,
    ATOMIC_FLOAT_GLOBAL = 0x1a3,
    REDUCE_FLOAT_GLOBAL = 0x1a6,
    ATOMIC_GLOBAL = 0x1a8,
    COMPARE_AND_SWAP_GLOBAL = 0x1a9,
    COPY_TO_SHARED = 0x1ae,
    TENSOR_LOAD = 0x1b4,
    TENSOR_STORE = 0x1b5,
    TENSOR_REDUCE = 0x1b6,
    BULK_COPY = 0x1ba,
    BULK_REDUCE = 0x1bb,
    SPECIAL_TO_UNIFORM = 0x1c3,
} Opcode;

// A field lies within one half.
static inline uint32_t bits_of(Instruction instruction, int first, int count) {
    return (first < 64 ? instruction.low : instruction.high) >> first % 64 & ((UINT64_C(1) << count) - 1);
}

static inline Opcode opcode_of(Instruction instruction) { return bits_of(instruction, 0, 9); }

// The condition under which it runs.
enum { ALWAYS = 7 };
static inline unsigned guard_of(Instruction instruction) { return bits_of(instruction, 12, 4); }

static inline bool uses_tensor_map(Instruction instruction) {
    return opcode_of(instruction) >= TENSOR_LOAD && opcode_of(instruction) <= TENSOR_REDUCE;
}

// ---- flow.c

// For each instruction, those that may run just before it.
typedef struct {
    int *all, count;
} Predecessors;

typedef struct {
    const Instruction *instructions;
    Predecessors *predecessors;
    int count;
} Flow;

Flow flow_of(const Instruction *instructions, int count);
void free_flow(Flow *flow);

// Whether every path to an access of global memory first waits for the kernel before, as a dependent launch must.
bool waits_before_accesses(const Flow *flow);

// ---- map_uses.c

// A launch's arguments lie in constant memory from here on, and a map among them is aligned there.
enum { FIRST_ARGUMENT = 0x210, MAP_ALIGNMENT = 64 };

typedef struct {
    uint32_t offset;  // in the arguments
    bool is_written;
} MapUse;

typedef struct {
    MapUse *known;
    int count;
    bool may_read_any, may_write_any;  // of the maps in the arguments: the code computes which one it uses
    bool has_others;                   // it uses a map that is somewhere else
} MapUses;

MapUses find_map_uses(const Flow *flow);

// ---- code.c

typedef struct {
    uint32_t offset, size;
} Parameter;

// One kernel's.
typedef struct {
    const char *name;
    Instruction *instructions;  // until it has been studied, if it uses maps or can wait for the kernel before it
    int instruction_count;
    bool has_known_layout;  // if not, only its opcodes mean anything
    bool uses_maps, copies_ranges, calls_bulk_code;
    uint32_t first_argument, argument_bytes;
    Parameter *parameters;  // by number
    int parameter_count;

    // Once it has been studied
    MapUses maps;
    bool waits_first;
} Code;

typedef struct {
    void *by_name;
    bool is_understood;             // its bulk copies are known from its code, or its GPU has none
    bool lists_kernels;             // all of them
    bool uses_maps, copies_ranges;  // some of its code does
} ModuleCode;

ModuleCode read_module(const char *file);                   // an ELF file, or anything else
Code *code_of(const ModuleCode *module, const char *name);  // studied; or NULL

// ---- tensor_maps.c

enum { MOST_OUTER = 4 };

typedef enum {
    EXACT,    // all of it is used
    AT_MOST,  // perhaps only a part is
    PERHAPS   // it may not be used in this way at all
} Certainty;

typedef struct {
    size_t count, stride;
} Dimension;

// Rows of neighbouring bytes, repeated in up to four further dimensions.
typedef struct {
    uintptr_t address;
    size_t row_bytes;
    Dimension outer[MOST_OUTER];
    int outer_count;
    Access access;
    Certainty certainty;
} Tensor;

size_t row_count(const Tensor *tensor);
uintptr_t row_address(const Tensor *tensor, size_t row);
uintptr_t end_of_tensor(const Tensor *tensor);

typedef struct {
    Tensor *all;
    int count;
    bool is_incomplete;  // the launch may make bulk copies of other memory too
} Tensors;

// Adds those of one launch. A library such as cuBLAS makes its maps fit each call, and keeps them in the arguments.
void add_tensors(Tensors *tensors, const Code *code, const char *arguments, bool is_a_librarys);
