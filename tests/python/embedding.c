// A compiled program that has Python inside it. Its arguments are the probe and a script.
#include <Python.h>
#include <dlfcn.h>

int main(int count, char **arguments) {
    if (count != 3) return 1;
    Py_Initialize();
    void *probe = dlopen(arguments[1], RTLD_NOW);
    uintptr_t (*light_site)(void) = dlsym(probe, "light_site");
    const char *(*in_words)(uintptr_t) = dlsym(probe, "in_words");
    PyRun_SimpleFileEx(fopen(arguments[2], "r"), arguments[2], 1);
    const uintptr_t site = light_site();  // in C
    puts(in_words(site));
    return Py_FinalizeEx();
}
