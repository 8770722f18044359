#include "names.h"

#include <dlfcn.h>
#include <link.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "../order/basics.h"

char *__cxa_demangle(const char *mangled, char *buffer, size_t *length, int *status);

bool runs_python(void) { return dlsym(RTLD_DEFAULT, "Py_IsInitialized"); }
bool runs_pytorch(void) { return dlopen("libc10_cuda.so", RTLD_LAZY | RTLD_NOLOAD); }

static int is_part_of_cupy(struct dl_phdr_info *library, size_t size, void *unused) {
    (void)size;
    (void)unused;
    return strstr(library->dlpi_name, "/cupy/_core/") != NULL;
}

bool runs_cupy(void) { return dl_iterate_phdr(is_part_of_cupy, NULL); }

const char *kernel_name(const char *mangled) {
    static void *known;
    char **found = tfind(mangled, &known, (int (*)(const void *, const void *))strcmp);
    if (found) return *found + strlen(*found) + 1;
    char *plain = strncmp(mangled, "_Z", 2) ? NULL : __cxa_demangle(mangled, NULL, NULL, NULL);
    for (int i = plain ? (int)strlen(plain) - 1 : 0, depth = 0; i > 0; i--) {
        depth += (plain[i] == ')') - (plain[i] == '(');
        if (depth) continue;
        if (plain[i] == '(') plain[i] = '\0';
        break;
    }
    char *pair = format("%s%c%s", mangled, '\0', !plain ? mangled : plain + (strncmp(plain, "void ", 5) ? 0 : 5));
    free(plain);
    tsearch(pair, &known, (int (*)(const void *, const void *))strcmp);
    return pair + strlen(pair) + 1;
}

char *append_utf8(char *end, uint32_t character) {
    static const unsigned char first_bits[] = {0, 0xc0, 0xe0, 0xf0};
    if (character > 0x10ffff) character = '?';
    const int more_bytes = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
    *end++ = (char)(first_bits[more_bytes] | character >> 6 * more_bytes);
    for (int left = more_bytes; left > 0; left--) *end++ = (char)(0x80 | (character >> 6 * (left - 1) & 0x3f));
    return end;
}
