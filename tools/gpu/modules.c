#include "modules.h"

#include <fcntl.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../order/basics.h"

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
