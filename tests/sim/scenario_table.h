// A fixture holds many small programs, so that it is compiled once. SCENARIO defines one, and enters it in the table.
#ifndef SCENARIO_TABLE_H
#define SCENARIO_TABLE_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef void Scenario(void);

static struct {
    const char *name;
    Scenario *run;
} scenarios[64];
static int scenario_count;

static int add_scenario(const char *name, Scenario *run) {
    scenarios[scenario_count] = {name, run};
    return scenario_count++;
}

#define SCENARIO(name)                                         \
    static void name(void);                                    \
    static const int name##_index = add_scenario(#name, name); \
    static void name(void)

// `name` is the program's first argument, or NULL if it has none.
static Scenario *scenario_named(const char *name) {
    for (int i = 0; name && i < scenario_count; i++)
        if (strcmp(name, scenarios[i].name) == 0) return scenarios[i].run;
    fputs("Name one of this file's scenarios.\n", stderr);
    exit(2);
}

#endif
