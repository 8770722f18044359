// The compiler is told to instrument the program as if for sanitizers and for coverage, but none of their libraries is
// linked. These functions take their place, and so see every load, store and branch. instrument.bash says which
// compiler calls which, and fast_paths.s does the commonest cases without a call.
#include <string.h>

#include "runtime.h"

#define INLINE static inline __attribute__((always_inline))

// Marks a kernel's access, if the permit covers it.
INLINE bool use_permit(const Permit *permit, uintptr_t address, size_t bytes, size_t alignment) {
    const size_t offset = address - permit->base, room = permit->words * WORD;
    if (address & (alignment - 1) || offset >= room) return false;
    if ((bytes > WORD || bytes > alignment) && bytes > room - offset) return false;
    if (bytes == alignment && bytes < WORD)
        permit->marks[offset / WORD] |= byte_mask(offset % WORD, bytes);
    else if ((alignment >= WORD || address % WORD == 0) && bytes % WORD == 0)
        memset(permit->marks + offset / WORD, WHOLE_WORD, bytes / WORD);
    else
        mark_bytes(permit->marks, offset, bytes);
    return true;
}

// Field by field, since a wider copy must wait for the stores that have just made the permit.
INLINE void keep_at_site(const volatile Permit *permit, int number) {
    cpu.at_sites[number].base = permit->base;
    cpu.at_sites[number].words = permit->words;
    cpu.at_sites[number].marks = permit->marks;
    if (number >= cpu.sites_used) cpu.sites_used = number + 1;
}

static __attribute__((noinline)) void check_at_site(uintptr_t address, Site site, int number, size_t bytes,
                                                    Access access) {
    kernel_access(address, bytes, alignment_of(bytes), access, site);
    keep_at_site(permit_for(address, access), number);
}

// The permit at one of a kernel's loads or stores did not cover this. It gets the one for the address's page.
INLINE void see_at_site(uintptr_t address, Site site, int number, size_t bytes, Access access) {
    const Permit *permit = permit_for(address, access);
    if (use_permit(permit, address, bytes, alignment_of(bytes)))
        keep_at_site(permit, number);
    else
        check_at_site(address, site, number, bytes, access);
}

INLINE void see(uintptr_t address, size_t bytes, size_t alignment, Access access, Site site) {
    if (cpu.mode != ON_HOST) {
        if (access == ATOMIC) {
            cpu.ordered_thread = cpu.thread_number;
            cpu.warp_turn++;
        }
        if (!use_permit(permit_for(address, access), address, bytes, alignment))
            kernel_access(address, bytes, alignment, access, site);
        return;
    }
    Window *window = window_for(window_key(site, access));
    if (window->key != window_key(site, access) || !within(window->region, address) ||
        !within(window->region, address + bytes - 1) || (window->is_recorded && !is_in_one_line(address, bytes))) {
        host_access(address, bytes, access, site);
    } else if (window->is_recorded) {
        window->masks[address % PAGE / LINE] |= byte_mask(address, bytes);
        window->lines |= UINT64_C(1) << address % PAGE / LINE;
    }
}

__attribute__((noinline)) void see_range(const void *address, size_t bytes, Access access, Site site) {
    if (cpu.mode != ON_HOST && within(cpu.stacks, (uintptr_t)address)) return;
    see((uintptr_t)address, bytes, 1, access, site);
}

// In ordinary memory, a volatile or atomic variable is how host threads and host functions tell each other things.
__attribute__((noinline)) void see_signal(const volatile void *object, size_t bytes, Access access, Site site) {
    const uintptr_t address = (uintptr_t)object;
    if (cpu.mode != ON_HOST) {
        // An old-style kernel's warp, and blocks that talk through memory, both show by their volatile accesses.
        if (within(cpu.stacks, address)) return;
        if (allocation_at(address)) require_block_order();
        check_lockstep(address, bytes, access, site);
        // A gate: the kernel watches a flag of the host's until a timeout. That is no race with the host's setting it.
        const Allocation *flag = allocation_at(address);
        if (access == READ && flag && !is_on_device(flag) && running_spin()->last_site) access = ATOMIC;
    } else if (allocation_at(address) && access == WRITE) {
        access = ATOMIC;  // which still races with every plain access
    } else if (!allocation_at(address) || access == ATOMIC) {
        if (access != WRITE) acquire_from((void *)object);
        if (access != READ) {
            note_progress();
            release_to((void *)object);
        }
        if (!allocation_at(address)) return;
    }
    see(address, bytes, alignment_of(bytes), access, site);
}

#pragma GCC diagnostic ignored "-Wmissing-prototypes"  // only the compiler calls these
#pragma GCC visibility push(default)

void __sim_alarm(void) { alarm_rings(); }
void __sanitizer_cov_trace_pc(void) {
    if (--cpu.steps_left < 0) alarm_rings();
}

int __sim_in_kernel(void) { return cpu.run != NULL; }

void __tsan_init(void) { this_host(); }

void __sim_static_variable(void) {
    if (!cpu.run) return;
    require_block_order();
    cannot_simulate("a static variable inside a kernel. Make it a __device__ one outside", CALLER);
}

void __sim_ignore(void) {}
#define IGNORED(name) void name(void) SAME_AS(__sim_ignore);
IGNORED(__tsan_func_entry)
IGNORED(__tsan_func_exit)
IGNORED(__tsan_atomic_thread_fence)
IGNORED(__tsan_atomic_signal_fence)
IGNORED(__tsan_ignore_thread_begin)
IGNORED(__tsan_ignore_thread_end)
IGNORED(__asan_handle_no_return)
IGNORED(__asan_before_dynamic_init)
IGNORED(__asan_after_dynamic_init)

void __tsan_read_range(void *address, size_t bytes) { see((uintptr_t)address, bytes, 1, READ, CALLER); }
void __tsan_write_range(void *address, size_t bytes) { see((uintptr_t)address, bytes, 1, WRITE, CALLER); }
void __asan_loadN_noabort(void *address, size_t bytes) SAME_AS(__tsan_read_range);
void __asan_storeN_noabort(void *address, size_t bytes) SAME_AS(__tsan_write_range);

void __sim_atomic_access(const void *address, size_t bytes, const void *site, SimAtomic kind, int is_system_wide) {
    see((uintptr_t)address, bytes, bytes, ATOMIC, (Site)site);
    if (request.wants_uses && cpu.run) note_kind_of_atomic((uintptr_t)address, bytes, kind);
    if (computer.gpu_count > 1 && cpu.run && !is_system_wide)
        note_kind_of_atomic((uintptr_t)address, bytes, WITHIN_GPU);
}

#define HOOKS(bytes, name, access, other_name)                                                                        \
    void __tsan_##name##bytes(void *address) { see((uintptr_t)address, bytes, alignment_of(bytes), access, CALLER); } \
    void __sim_##name##bytes(uintptr_t address, Site site, int number) {                                              \
        see_at_site(address, site, number, bytes, access);                                                            \
    }                                                                                                                 \
    void __tsan_volatile_##name##bytes(void *address) { see_signal(address, bytes, access, CALLER); }                 \
    void __tsan_unaligned_##name##bytes(void *address) { see_range(address, bytes, access, CALLER); }                 \
    void __tsan_unaligned_volatile_##name##bytes(void *address) SAME_AS(__tsan_unaligned_##name##bytes);              \
    IGNORED(__asan_##other_name##bytes##_noabort)
#define PLAIN_HOOKS(bytes) HOOKS(bytes, read, READ, load) HOOKS(bytes, write, WRITE, store)
PLAIN_HOOKS(1)
PLAIN_HOOKS(2)
PLAIN_HOOKS(4)
PLAIN_HOOKS(8)
PLAIN_HOOKS(16)

#pragma GCC visibility pop
