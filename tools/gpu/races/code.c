// Lists a module's kernels, and keeps the code of those that use tensor maps or can wait for the kernel before them.
#include <elf.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "code.h"

// Compute capabilities, times ten. Bulk copies came with the first, and the opcodes are known to hold up to the second.
enum { WITH_KNOWN_LAYOUT = 90, LAST_WITH_KNOWN_OPCODES = 121 };

enum { IS_KERNEL = 0x10 };  // in a symbol's st_other

typedef struct {
    const char *file;
    const Elf64_Shdr *sections;
    int count;
    const char *names;
} Elf;

static int capability_of(const Elf64_Ehdr *head) {
    enum { FIRST_WITH_IT_IN_SECOND_BYTE = 8 };
    return (head->e_ident[EI_ABIVERSION] >= FIRST_WITH_IT_IN_SECOND_BYTE ? head->e_flags >> 8 : head->e_flags) & 0xff;
}

// What follows the prefix in a section's name, or NULL.
static const char *name_after(const Elf *elf, const Elf64_Shdr *section, const char *prefix) {
    const char *name = elf->names + section->sh_name;
    return strncmp(name, prefix, strlen(prefix)) ? NULL : name + strlen(prefix);
}

static int by_code_name(const void *a, const void *b) {
    return strcmp(((const Code *)a)->name, ((const Code *)b)->name);
}

static Code *find_code(const ModuleCode *module, const char *name) {
    Code **found = name ? tfind(&(Code){.name = name}, &module->by_name, by_code_name) : NULL;
    return found ? *found : NULL;
}

typedef struct {
    bool uses_maps, copies_ranges, waits, calls_far;
} Traits;

static Traits traits_of(const Elf *elf, const Elf64_Shdr *text) {
    Traits traits = {0};
    for (size_t at = 0; at + sizeof(Instruction) <= text->sh_size; at += sizeof(Instruction)) {
        Instruction instruction;
        memcpy(&instruction, elf->file + text->sh_offset + at, sizeof instruction);
        const Opcode opcode = opcode_of(instruction);
        traits.uses_maps |= uses_tensor_map(instruction);
        traits.copies_ranges |= opcode == BULK_COPY || opcode == BULK_REDUCE;
        traits.waits |= opcode == AWAIT_EARLIER_KERNEL;
        traits.calls_far |= opcode == FAR_CALL;
    }
    return traits;
}

// With -rdc or -G, a device function has a section of its own. Which kernels call it is not worked out.
static bool has_bulk_function(const Elf *elf) {
    for (const Elf64_Shdr *table = elf->sections; table < elf->sections + elf->count; table++)
        for (size_t at = 0; table->sh_type == SHT_SYMTAB && at < table->sh_size; at += sizeof(Elf64_Sym)) {
            const Elf64_Sym *symbol = (const void *)(elf->file + table->sh_offset + at);
            if (ELF64_ST_TYPE(symbol->st_info) != STT_FUNC || symbol->st_other & IS_KERNEL || symbol->st_value ||
                !symbol->st_shndx || symbol->st_shndx >= elf->count)
                continue;
            const Traits traits = traits_of(elf, &elf->sections[symbol->st_shndx]);
            if (traits.uses_maps || traits.copies_ranges) return true;
        }
    return false;
}

// A kernel's attributes follow each other. Each has a format, a kind, and a value or else the size of its fields.
static void read_parameters(Code *code, const char *attributes, size_t bytes) {
    enum { HAS_FIELDS = 4, ALL_PARAMETERS = 0x0a, ONE_PARAMETER = 0x17, SIZE_SHIFT = 18 };
    struct {
        uint8_t format, kind;
        uint16_t size;
    } head;
    for (size_t at = 0; at + sizeof head <= bytes; at += sizeof head + (head.format == HAS_FIELDS ? head.size : 0)) {
        struct {
            uint32_t symbol;
            uint16_t first, second;
            uint32_t flags;
        } fields = {0};
        memcpy(&head, attributes + at, sizeof head);
        if (head.format != HAS_FIELDS) continue;
        memcpy(&fields, attributes + at + sizeof head, min(head.size, sizeof fields));
        if (head.kind == ALL_PARAMETERS) {
            code->first_argument = fields.first;
            code->argument_bytes = fields.second;
        } else if (head.kind == ONE_PARAMETER) {
            while (code->parameter_count <= fields.first) (void)APPEND(code->parameters, code->parameter_count);
            code->parameters[fields.first] = (Parameter){fields.second, fields.flags >> SIZE_SHIFT};
        }
    }
}

ModuleCode read_module(const char *file) {
    const Elf64_Ehdr *head = (const void *)file;
    if (!file || memcmp(file, ELFMAG, SELFMAG) || head->e_machine != EM_CUDA) return (ModuleCode){0};
    const int capability = capability_of(head);
    ModuleCode module = {.is_understood = capability <= WITH_KNOWN_LAYOUT && head->e_shnum};
    if (capability < WITH_KNOWN_LAYOUT || capability > LAST_WITH_KNOWN_OPCODES || !head->e_shnum) return module;
    Elf elf = {file, (const void *)(file + head->e_shoff), head->e_shnum, NULL};
    elf.names = file + elf.sections[head->e_shstrndx].sh_offset;
    module.lists_kernels = true;
    const bool has_bulk_functions = has_bulk_function(&elf);
    for (const Elf64_Shdr *section = elf.sections; section < elf.sections + elf.count; section++) {
        const char *name = name_after(&elf, section, ".text.");
        if (!name) continue;
        const Traits traits = traits_of(&elf, section);
        const bool needs_study = traits.uses_maps || traits.waits;
        const Code code = {.name = format("%s", name),
                           .instructions = needs_study ? copy_of(file + section->sh_offset, section->sh_size) : NULL,
                           .instruction_count = (int)(section->sh_size / sizeof(Instruction)),
                           .has_known_layout = capability == WITH_KNOWN_LAYOUT,
                           .uses_maps = traits.uses_maps,
                           .copies_ranges = traits.copies_ranges,
                           .calls_bulk_code = traits.calls_far && has_bulk_functions};
        module.uses_maps |= code.uses_maps;
        module.copies_ranges |= code.copies_ranges;
        tsearch(copy_of(&code, sizeof code), &module.by_name, by_code_name);
    }
    for (const Elf64_Shdr *section = elf.sections; section < elf.sections + elf.count; section++) {
        Code *code = find_code(&module, name_after(&elf, section, ".nv.info."));
        if (code && code->uses_maps) read_parameters(code, file + section->sh_offset, section->sh_size);
    }
    return module;
}

// A library's module has hundreds of kernels, so each is studied only when it is first launched.
static void study(Code *code) {
    if (code->has_known_layout) {
        Flow flow = flow_of(code->instructions, code->instruction_count);
        code->maps = find_map_uses(&flow);
        code->waits_first = waits_before_accesses(&flow);
        free_flow(&flow);
    } else if (code->uses_maps) {
        code->maps = (MapUses){.may_write_any = true, .has_others = true};
    }
    free(code->instructions);
    code->instructions = NULL;
}

Code *code_of(const ModuleCode *module, const char *name) {
    Code *code = find_code(module, name);
    if (code && code->instructions) study(code);
    return code;
}
