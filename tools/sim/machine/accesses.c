// Checks a kernel's loads and stores that no permit covers, marks them, and grants the permit for those that follow.
//
// At all times, an access is checked before it happens, so a bad one never does.
// Example: a buffer has 100 floats, and thread 100 writes one more. The permit ends with the buffer, so that write
// comes here, is reported with its offset, and ends the kernel.
#include "machine.h"

// A host's pointer to a constant says nothing of its length, and a constant that kernels may read can lie just behind.
enum { HOST_CONSTANT_BYTES = 16 };

static Region common_part(Region region, uintptr_t first, uintptr_t end) {
    const uintptr_t base = max(region.base, first);
    return (Region){base, min(region.base + region.bytes, end) - base};
}

// The lines on either side of this one, up to the first that had an unwritten byte. This one had none.
static Region defined_around(const Footprint *footprint, uintptr_t address) {
    const int line = address % PAGE / LINE;
    const uint64_t later = ~footprint->defined_lines >> line, earlier = ~footprint->defined_lines << (63 - line);
    const uintptr_t page = address - address % PAGE;
    return common_part(footprint->region, earlier ? page + (line + 1 - __builtin_clzll(earlier)) * LINE : page,
                       later ? page + (line + __builtin_ctzll(later)) * LINE : page + PAGE);
}

// Only an access that is undefined as a whole counts, since copying a struct reads its padding too. Returns the bytes
// that can be read with no further look: each thread's own bad read must be seen, until all are tainted.
static Region check_defined(const Footprint *footprint, uintptr_t address, size_t bytes, Site site) {
    const int line = address % PAGE / LINE;
    if (footprint->defined_lines >> line & 1) return defined_around(footprint, address);
    const Page *page = footprint->page;
    const uint64_t mask = byte_mask(address, bytes);
    const uint64_t unknown = mask & ~defined_bytes(footprint->allocation, page)[line] & ~written_bytes(footprint, line);
    if (unknown == mask || (page->tainted && page->tainted[line] & unknown)) {
        note_undefined_read(footprint->allocation, address, unknown, site);
        taint_thread(FROM_GLOBAL);
    }
    return is_block_tainted() ? footprint->region : (Region){address, unknown ? 0 : bytes};
}

// One long block can touch more pages than a round has room for.
static void make_room_for_drafts(void) {
    if (cost_of_drafts(cpu.worker).bytes < cpu.run->room) return;
    require_block_order();
    fold_drafts();
    end_drafts(true);
}

static void touch_line(Allocation *allocation, uintptr_t address, size_t bytes, Access access, Site site) {
    make_room_for_drafts();
    Footprint *footprint = footprint_at(allocation, address);
    const bool reads = access != WRITE && site;
    const Region permitted = reads ? check_defined(footprint, address, bytes, site) : footprint->region;
    const int tainted_kind = access == WRITE ? TAINTED_WRITE : TAINTED_ATOMIC;
    uint8_t *sheet = sheet_for(footprint, access != READ && is_thread_tainted() ? tainted_kind : (int)access);
    mark_bytes(sheet, address % PAGE, bytes);
    if (reads || access == WRITE) grant(access, address, permitted, sheet);
}

static _Noreturn void fault(const Allocation *allocation, uintptr_t address, size_t alignment, Access access,
                            Site site) {
    require_block_order();
    const bool is_past_shared =
        address - (uintptr_t)&cpu < sizeof cpu || address - cpu.stacks.base - cpu.stacks.bytes < MAX_SHARED_BYTES;
    if (address % alignment)
        report_misuse(cpu.running, MISALIGNED, allocation, (long)alignment, access, site);
    else if (is_past_shared)
        report_misuse(cpu.running, PAST_SHARED_MEMORY, NULL, (long)cpu.run->kernel->shared_bytes, access, site);
    else
        report_bad_access(cpu.running, allocation, address, access, site);
    abandon_kernel(address % alignment ? cudaErrorMisalignedAddress : cudaErrorIllegalAddress);
}

static _Noreturn void fault_of_host(Misuse misuse, const Allocation *allocation, Access access, Site site) {
    require_block_order();
    report_misuse(cpu.running, misuse, allocation, 0, access, site);
    abandon_kernel(cudaErrorIllegalAddress);
}

// A GPU has constants of its own. Here there is one set, so only how a kernel came by an address shows whose it is.
static void check_constant(uintptr_t address, Site site) {
    if (address - cpu.run->kernel->host_pointer < HOST_CONSTANT_BYTES)
        fault_of_host(DEVICE_ON_HOST_MEMORY, NULL, READ, site);
    if (is_in_hosts_vtable(address)) fault_of_host(HOSTS_VIRTUAL_FUNCTIONS, NULL, READ, site);
}

static void check_shared(uintptr_t address, size_t bytes, Access access, Site site) {
    // What a warp's first thread writes is there for the others in any order. That is how a variable gets set up.
    if (cpu.mode == IN_CHECKED_WARP && (access == READ || __sim_lane())) check_lockstep(address, bytes, access, site);
    if (cpu.watches_shared) watch_shared_access(address, bytes, access, site);
    if (is_way_to_shared_quick())
        grant(access, address, within(cpu.variables, address) ? cpu.variables : cpu.dynamic_shared, NULL);
}

// Returns whether the address is in a thread's stack, or in the indexes and arguments that it reads.
static bool grant_if_threads_own(uintptr_t address, Access access) {
    const Region given = {(uintptr_t)&cpu, offsetof(Cpu, steps_left)};
    const bool is_given = access == READ && within(given, address);
    if (!is_given && !within(cpu.stacks, address)) return false;
    grant(access, address, is_given ? given : (Region){address - address % PAGE, PAGE}, NULL);
    return true;
}

// An atomic with no site does not read.
void kernel_access(uintptr_t address, size_t bytes, size_t alignment, Access access, Site site) {
    if (grant_if_threads_own(address, access)) return;
    const bool is_shared = within(cpu.variables, address) || within(cpu.dynamic_shared, address);
    Allocation *allocation = is_shared ? NULL : allocation_at(address);
    if (address & (alignment - 1)) fault(allocation, address, alignment, access, site);
    if (!bytes) return;
    if (is_shared) {
        check_shared(address, bytes, access, site);
        return;
    }
    if (!allocation && access == READ && is_constant(address)) {
        check_constant(address, site);
        return;
    }
    if (!allocation || !fits(allocation, address, bytes)) fault(allocation, address, 1, access, site);
    if (allocation && fits(allocation, cpu.run->kernel->host_pointer, 1))
        fault_of_host(HOSTS_VIEW_OF_VARIABLE, allocation, access, site);
    if (access == ATOMIC) require_block_order();
    for (const uintptr_t end = address + bytes; address < end; address += LINE - address % LINE)
        touch_line(allocation, address, rest_of(LINE, address, end - address), access, site);
}

// A kernel with atomics runs on one core, so this needs no lock.
void note_kind_of_atomic(uintptr_t address, size_t bytes, int kind) {
    const Allocation *allocation = allocation_at(address);
    if (!allocation) return;  // it is in shared memory
    Footprint *footprint = page_of(allocation, address)->footprint;
    if (!footprint->atomics) footprint->atomics = allocate(ATOMIC_MASK_KINDS, sizeof *footprint->atomics);
    footprint->atomics[kind][address % PAGE / LINE] |= byte_mask(address, bytes);
}
