// Inside a Python process, sites name the lines of the user's Python files. Linking this folder is all that it takes.
#pragma once

const char *python_notice(void);  // a sentence on why this Python program's sites have no lines, or NULL
