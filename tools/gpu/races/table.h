// What one launch touched, as the GPU notes it: a bit for each byte. patch.cu fills a table and collector.c empties it.
#pragma once

enum { CHUNK = 256 << 10, TABLE_SLOTS = 8192, WATCHED_BLOCKS = 128 };

// A key is 4 times a chunk's number, plus the kind of access. An empty slot's is 0.
typedef struct {
    unsigned is_done, is_partial;
    unsigned long long polled;  // an address that one thread read again and again, or 0
    struct {
        unsigned long long address, times;
    } last_reads[WATCHED_BLOCKS];
    unsigned long long keys[TABLE_SLOTS];
} TableHead;

typedef struct {
    TableHead head;
    unsigned bits[TABLE_SLOTS][CHUNK / 32];
} Table;
