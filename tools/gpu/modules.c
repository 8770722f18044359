#include "modules.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../order/basics.h"

// ---- Managed variables

static bool read_at(int file, void *bytes, size_t size, size_t offset) {
    return pread(file, bytes, size, (off_t)offset) == (ssize_t)size;
}

static bool has_section(int file, const char *name) {
    ElfW(Ehdr) header;
    ElfW(Shdr) names;
    if (!read_at(file, &header, sizeof header, 0) || !header.e_shoff) return false;
    if (!read_at(file, &names, sizeof names, header.e_shoff + header.e_shstrndx * sizeof names)) return false;
    char *text = allocate(names.sh_size, 1);
    const bool found =
        read_at(file, text, names.sh_size, names.sh_offset) && memmem(text, names.sh_size, name, strlen(name) + 1);
    free(text);
    return found;
}

// nvcc gives them a section of their own.
static int module_has_managed_variables(struct dl_phdr_info *module, size_t size, void *unused) {
    (void)size;
    (void)unused;
    const int file = open(*module->dlpi_name ? module->dlpi_name : "/proc/self/exe", O_RDONLY | O_CLOEXEC);
    if (file < 0) return false;
    const bool found = has_section(file, "__nv_managed_data__");
    close(file);
    return found;
}

bool has_managed_variables(void) { return dl_iterate_phdr(module_has_managed_variables, NULL); }

// ---- Redirecting a function

typedef struct {
    uintptr_t function, replacement;
    uintptr_t library, own;  // where the modules of those two are loaded
    int memory;              // the process's own, as a file, which also writes to pages that are read-only
} Redirection;

static void write_word(const Redirection *redirection, const void *place, uintptr_t word) {
    (void)!pwrite(redirection->memory, &word, sizeof word, (off_t)(uintptr_t)place);
}

static uintptr_t base_of(const void *address) {
    const struct link_map *module = NULL;
    return dladdr1(address, &(Dl_info){0}, (void **)&module, RTLD_DL_LINKMAP) ? module->l_addr : 0;
}

// The loader has made the addresses in this table absolute, if it can write there.
static uintptr_t dynamic_entry(const struct dl_phdr_info *module, int tag) {
    for (const ElfW(Phdr) *part = module->dlpi_phdr; part < module->dlpi_phdr + module->dlpi_phnum; part++) {
        if (part->p_type != PT_DYNAMIC || !(part->p_flags & PF_W)) continue;
        for (const ElfW(Dyn) *entry = (const void *)(module->dlpi_addr + part->p_vaddr); entry->d_tag; entry++)
            if (entry->d_tag == tag) return entry->d_un.d_val;
    }
    return 0;
}

// A module calls another's function through a slot, which the loader fills with the function's address.
static int redirect_slots(struct dl_phdr_info *module, size_t size, void *data) {
    (void)size;
    const Redirection *redirection = data;
    if (module->dlpi_addr == redirection->library || module->dlpi_addr == redirection->own) return 0;
    const ElfW(Rela) *slots = (const ElfW(Rela) *)dynamic_entry(module, DT_JMPREL);
    const size_t count = dynamic_entry(module, DT_PLTRELSZ) / sizeof *slots;
    for (size_t i = 0; slots && i < count; i++) {
        const uintptr_t *slot = (const uintptr_t *)(module->dlpi_addr + slots[i].r_offset);
        if (*slot == redirection->function) write_word(redirection, slot, redirection->replacement);
    }
    return 0;
}

// Slots that are not yet filled, and dlsym, take the address from the library's table of symbols.
void redirect_function(void *function, void *replacement) {
    const ElfW(Sym) *symbol = NULL;
    if (!dladdr1(function, &(Dl_info){0}, (void **)&symbol, RTLD_DL_SYMENT) || !symbol) return;
    Redirection redirection = {.function = (uintptr_t)function,
                               .replacement = (uintptr_t)replacement,
                               .library = base_of(function),
                               .own = base_of(replacement),
                               .memory = open("/proc/self/mem", O_WRONLY | O_CLOEXEC)};
    if (redirection.memory < 0) return;
    write_word(&redirection, &symbol->st_value, redirection.replacement - redirection.library);
    dl_iterate_phdr(redirect_slots, &redirection);
    close(redirection.memory);
}
