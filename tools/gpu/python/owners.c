#include "owners.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../../order/basics.h"

static const char *run_package;  // the name of the package or module that was run, or NULL
static bool runs_users_text;     // as "python -c" does

static bool matches(const char *pattern, const char *text) { return fnmatch(pattern, text, FNM_EXTMATCH) == 0; }

bool is_python_program(void) {
    char path[PATH_MAX] = "";
    return readlink("/proc/self/exe", path, sizeof path - 1) > 0 && matches("python*", basename(path));
}

// Fills the text with the start of a file, and a zero. Returns how many bytes it read.
static size_t read_start(const char *path, char *text, size_t size) {
    FILE *file = fopen(path, "re");
    const size_t length = file ? fread(text, 1, size - 1, file) : 0;
    if (file) fclose(file);
    text[length] = '\0';
    return length;
}

// "a" for "a.b", "a/b.py" or "a import b".
static char *first_name_in(const char *text) { return format("%.*s", (int)strcspn(text, "./ "), text); }

// What follows site-packages in a path, or NULL.
static const char *installed_part(const char *path) {
    static const char *const folders[] = {"/site-packages/", "/dist-packages/"};
    for (int i = 0; i < COUNT_OF(folders); i++) {
        const char *folder = strstr(path, folders[i]);
        if (folder) return folder + strlen(folders[i]);
    }
    return NULL;
}

// For each of a package's commands, an installer writes a few lines in bin/ that import one function and exit with its
// result. Returns that package, or NULL if this is no such file.
static char *package_launched_by(const char *path) {
    static const char import[] = "\nfrom ";
    char text[1024];  // pip's are about 250 bytes long
    if (!matches("?(*/)bin/+([!/])", path) || read_start(path, text, sizeof text) == sizeof text - 1) return NULL;
    const bool is_launcher = strstr(text, import) && strstr(text, "sys.exit(");
    return is_launcher && !strstr(text, "\ndef ") ? first_name_in(strstr(text, import) + strlen(import)) : NULL;
}

typedef struct {
    char option;       // 'c', 'm', or 0 for a script
    const char *text;  // the code, the module or the script
} Command;

static const char *next_word(const char *word) { return word + strlen(word) + 1; }

// Python's options may be joined, as in "-Im package" and "-mpackage". An empty word ends the list.
static Command command_in(const char *words) {
    const char *word = next_word(words);
    for (; word[0] == '-' && word[1]; word = next_word(word)) {
        const char *option = word[1] == '-' ? NULL : strpbrk(word, "cmWX");  // those that take a value
        if (!option) continue;
        if (!option[1]) word = next_word(word);
        if (*option == 'c' || *option == 'm') return (Command){*option, option[1] ? option + 1 : word};
    }
    return (Command){0, word};
}

static int parent_of(int process) {
    char path[64], status[1024];
    snprintf(path, sizeof path, "/proc/%d/status", process);
    read_start(path, status, sizeof status);
    const char *field = strstr(status, "\nPPid:");
    return field ? atoi(strchr(field, ':') + 1) : 0;
}

// A worker that multiprocessing has started is part of its parent's program.
void read_command_line(void) {
    enum { CLOSING_ZEROS = 4 };  // so that a line which is cut short ends in empty words
    for (int process = getpid(); process; process = parent_of(process)) {
        char path[64], words[2 * PATH_MAX] = "";
        snprintf(path, sizeof path, "/proc/%d/cmdline", process);
        read_start(path, words, sizeof words - CLOSING_ZEROS);
        const Command command = command_in(words);
        if (command.option == 'c' && matches("*from multiprocessing.@(spawn|forkserver) import*", command.text))
            continue;
        if (command.option == 'c')
            runs_users_text = process == getpid();
        else if (command.option == 'm')
            run_package = first_name_in(command.text);
        else if (installed_part(command.text))
            run_package = first_name_in(installed_part(command.text));
        else
            run_package = package_launched_by(command.text);
        return;
    }
}

// TorchInductor, for one, names the files that it generates by a hash, in a folder that the user may choose.
static bool is_named_by_hash(const char *path) {
    enum { SHORTEST_HASH = 32 };  // MD5's. Nobody writes so long a name with no underscore
    return strspn(basename(path), "abcdefghijklmnopqrstuvwxyz0123456789") >= SHORTEST_HASH;
}

static bool is_generated(const char *path) {
    return is_named_by_hash(path) ||
           matches("*/@(torchinductor_*|.triton|.cache/@(huggingface|torch*|vllm))/*", path) ||
           matches("__autograph_generated_*", basename(path));
}

// Code that has no file has a name in angle brackets. "<string>" is that of "python -c", but also of any exec().
static Owner owner_of_text(const char *name) {
    if (matches("<frozen *", name)) return PYTHONS_FILE;
    if (!strcmp(name, "<string>")) return runs_users_text ? USERS_FILE : LIBRARYS_FILE;
    return matches("<@(stdin|console|?(i)python-input|timeit-src)*", name) ? USERS_FILE : LIBRARYS_FILE;
}

static Owner owner_of_installed(const char *part) {
    char *package = first_name_in(part);
    const bool was_run = run_package && !strcmp(package, run_package);
    free(package);
    return was_run ? PROGRAMS_FILE : LIBRARYS_FILE;
}

Owner owner_of(const char *path) {
    if (*path == '<') return owner_of_text(path);
    if (installed_part(path)) return owner_of_installed(installed_part(path));
    if (matches("*/lib?(64)/python3+([0-9.])?(t)?(.zip)/*", path)) return PYTHONS_FILE;
    char *launched = package_launched_by(path);
    const bool is_users = !launched && !is_generated(path);
    free(launched);
    return is_users ? USERS_FILE : LIBRARYS_FILE;
}
