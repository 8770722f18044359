// What one launch touched, as the GPU notes it: a bit for each byte. patch.cu fills a table and collector.c empties it.
#pragma once

enum { CHUNK = 256 << 10, TABLE_SLOTS = 8192 };

// A key is 4 times a chunk's number, plus the kind of access. An empty slot's is 0.
typedef struct {
    unsigned is_done, is_partial;
    unsigned long long keys[TABLE_SLOTS];
} TableHead;

typedef struct {
    TableHead head;
    unsigned bits[TABLE_SLOTS][CHUNK / 32];
} Table;
