// From the tensor maps in a launch's arguments to the memory that they describe.
#include <stdlib.h>
#include <string.h>

#include "code.h"

// The first half of a CUtensorMap, which is all that the GPU reads. cuBLAS and cuDNN pass no more.
typedef struct {
    uint64_t address;
    uint32_t format;
    uint32_t strides[MOST_OUTER];         // in units
    uint32_t tops_of_strides;             // four more bits of each
    uint32_t last_index[MOST_OUTER + 1];  // in each dimension
    uint32_t tile[3];
} Map;

enum { UNIT = 16, ADDRESS_BITS = 57, FORMAT_BITS = 22 };

// Checking takes time for each row. A map with more than this is not one that describes a real array closely.
enum { MOST_ROWS = 1 << 24 };

static int outer_dimensions(const Map *map) { return map->format >> 4 & 7; }
static bool is_interleaved(const Map *map) { return map->format >> 11 & 3; }

// 0 for a type that is not known.
static size_t element_bytes(const Map *map) {
    static const uint8_t bytes[16] = {1, 2, 4, 4, 8, 8, 2, 4, 4, 8, 2};
    return bytes[map->format >> 7 & 15];
}

static bool is_well_formed(const Map *map) {
    return map->address % UNIT == 0 && !(map->address >> ADDRESS_BITS) && !(map->format >> FORMAT_BITS) &&
           !(map->tops_of_strides >> 4 * MOST_OUTER) && outer_dimensions(map) <= MOST_OUTER && element_bytes(map) &&
           !is_interleaved(map);
}

// A pointer that is followed by zeros is well formed too, as a map of one byte.
static bool looks_like_map(const Map *map) { return is_well_formed(map) && outer_dimensions(map) && map->tile[0]; }

static int by_stride(const void *a, const void *b) {
    return COMPARE(((const Dimension *)a)->stride, ((const Dimension *)b)->stride);
}

// Rows that touch or overlap are joined, so a dense array becomes one row.
static Tensor tensor_of(const Map *map) {
    Tensor tensor = {.address = map->address, .row_bytes = (map->last_index[0] + UINT64_C(1)) * element_bytes(map)};
    Dimension outer[MOST_OUTER] = {0};
    const int count = outer_dimensions(map);
    for (int i = 0; i < count; i++) {
        const uint64_t top = map->tops_of_strides >> 4 * i & 15;
        outer[i] = (Dimension){map->last_index[i + 1] + UINT64_C(1), (top << 32 | map->strides[i]) * UNIT};
    }
    qsort(outer, count, sizeof *outer, by_stride);
    for (const Dimension *next = outer; next < outer + count; next++) {
        if (next->count == 1) continue;
        if (!tensor.outer_count && next->stride <= tensor.row_bytes)
            tensor.row_bytes += (next->count - 1) * next->stride;
        else
            tensor.outer[tensor.outer_count++] = *next;
    }
    return tensor;
}

size_t row_count(const Tensor *tensor) {
    size_t rows = 1;
    for (int i = 0; i < tensor->outer_count && rows <= MOST_ROWS; i++) rows *= tensor->outer[i].count;
    return rows;
}

uintptr_t row_address(const Tensor *tensor, size_t row) {
    uintptr_t address = tensor->address;
    for (const Dimension *outer = tensor->outer; outer < tensor->outer + tensor->outer_count; outer++) {
        address += row % outer->count * outer->stride;
        row /= outer->count;
    }
    return address;
}

uintptr_t end_of_tensor(const Tensor *tensor) { return row_address(tensor, row_count(tensor) - 1) + tensor->row_bytes; }

static bool is_same_array(const Tensor *a, const Tensor *b) {
    return a->address == b->address && a->row_bytes == b->row_bytes && !memcmp(a->outer, b->outer, sizeof a->outer);
}

// A kernel that can do more than it was asked to has maps with no address. One array may have several maps.
static void add_map(Tensors *tensors, int first_of_launch, const Map *map, Access access, Certainty certainty) {
    if (!map->address) return;
    Tensor tensor = is_well_formed(map) ? tensor_of(map) : (Tensor){0};
    if (!tensor.address || row_count(&tensor) > MOST_ROWS) {
        tensors->is_incomplete = true;
        return;
    }
    tensor.access = access;
    tensor.certainty = certainty;
    for (Tensor *old = tensors->all + first_of_launch; old < tensors->all + tensors->count; old++) {
        if (old->certainty != certainty || !is_same_array(old, &tensor)) continue;
        if (access == WRITE) old->access = WRITE;
        return;
    }
    *APPEND(tensors->all, tensors->count) = tensor;
}

static bool is_known_use(const MapUses *uses, size_t offset) {
    for (int i = 0; i < uses->count; i++)
        if (uses->known[i].offset == offset) return true;
    return false;
}

// The code picks its map as it runs, so any that has no known use may be the one. If it stores, and they all describe
// one array, then that is written.
static void add_other_maps(Tensors *tensors, int first_of_launch, const Code *code, const char *arguments,
                           Certainty certainty) {
    Map map;
    bool has_any = false;
    for (size_t at = -code->first_argument % MAP_ALIGNMENT; at + sizeof map <= code->argument_bytes;
         at += MAP_ALIGNMENT) {
        memcpy(&map, arguments + at, sizeof map);
        if (!map.address || !looks_like_map(&map) || is_known_use(&code->maps, at)) continue;
        has_any = true;
        add_map(tensors, first_of_launch, &map, READ, certainty);
        if (code->maps.may_write_any) add_map(tensors, first_of_launch, &map, WRITE, PERHAPS);
    }
    tensors->is_incomplete |= !has_any;
    Tensor *candidate = NULL;
    int candidates = 0;
    for (int i = first_of_launch; i < tensors->count; i++) {
        if (tensors->all[i].certainty != PERHAPS) continue;
        candidate = &tensors->all[i];
        candidates++;
    }
    if (candidates == 1 && code->has_known_layout) candidate->certainty = certainty;
}

void add_tensors(Tensors *tensors, const Code *code, const char *arguments, bool is_a_librarys) {
    const MapUses *uses = &code->maps;
    const Certainty certainty = !code->has_known_layout ? PERHAPS : is_a_librarys ? EXACT : AT_MOST;
    const bool may_use_any = uses->may_read_any || uses->may_write_any;
    const int first = tensors->count;
    tensors->is_incomplete |= uses->has_others || (may_use_any && !is_a_librarys);
    for (const MapUse *use = uses->known; use < uses->known + uses->count; use++) {
        Map map;
        if (use->offset + sizeof map > code->argument_bytes) {
            tensors->is_incomplete = true;
            continue;
        }
        memcpy(&map, arguments + use->offset, sizeof map);
        add_map(tensors, first, &map, use->is_written ? WRITE : READ, certainty);
    }
    if (may_use_any) add_other_maps(tensors, first, code, arguments, certainty);
}
