// What launches touched, as the GPU notes it: a bit for each byte. patch.cu fills a context's table, summary.cu empties
// it into a summary, and tables.c reads that.
#pragma once

#include <stdalign.h>
#include <stdint.h>

enum { CHUNK = 256 << 10, CHUNK_PAGES = 64, PAGE_MASKS = 64, TABLE_SLOTS = 3 * 8192, WATCHED_BLOCKS = 128 };

// A launch holds a ticket from its call until its slots have been emptied. A set of tickets is a bit for each.
enum { TICKETS = 32 };
typedef uint32_t Tickets;

// The first three are as Access in conflicts.h. A strong access is volatile, acquiring or releasing.
typedef enum { READS, WRITES, UPDATES, STRONG_READS, STRONG_WRITES, KINDS = 8 } Kind;

// A launch's patch is given the address of its ticket, and finds the table from that.
typedef struct {
    unsigned is_done;
} Ticket;

typedef struct {
    unsigned is_partial;        // the table had no room
    unsigned uses_barrier;      // of the kind that bulk copies need
    unsigned long long polled;  // an address that one thread read again and again, or 0
} Remarks;

typedef struct {
    unsigned long long address, times;
} LastRead;

// How many slots and pages a summary was asked to take. If there are more pages than fit, another summary is needed.
typedef struct {
    unsigned slots, pages;
} Counts;

enum { TABLE_ALIGNMENT = 256 };  // cuMemAlloc promises this much, and the tickets fit in it

typedef struct {
    Ticket tickets[TICKETS];
    Counts counts;
    Remarks remarks[TICKETS];
    LastRead last_reads[TICKETS][WATCHED_BLOCKS];
    unsigned long long keys[TABLE_SLOTS];  // an empty slot's is 0
    // Aligned, so that no line of a cache holds masks of two slots.
    alignas(TABLE_ALIGNMENT) unsigned long long masks[TABLE_SLOTS][CHUNK_PAGES * PAGE_MASKS];
} Table;

#define KEY_OF(chunk, kind, ticket) (((chunk)*KINDS + (kind)) * TICKETS + (ticket))
#define CHUNK_IN(key) ((key) / TICKETS / KINDS)
#define KIND_IN(key) ((key) / TICKETS % KINDS)
#define TICKET_IN(key) ((key) % TICKETS)

// Each set of pages is a bit for each. Only a ragged page, of which some bytes were touched, needs its masks.
typedef struct {
    unsigned long long key, whole_pages, ragged_pages;
    unsigned first_ragged;  // in the summary's masks
} SlotSummary;

enum { SUMMARY_PAGES = 16384 };  // 8 MiB of pinned memory
enum { SUMMARY_BLOCKS = 512, SLOTS_A_BLOCK = TABLE_SLOTS / SUMMARY_BLOCKS, SUMMARY_THREADS = 128 };

// This is in the host's memory.
typedef struct {
    Ticket tickets[TICKETS];
    Counts counts;
    Remarks remarks[TICKETS];
    SlotSummary slots[TABLE_SLOTS];
    uint64_t masks[SUMMARY_PAGES][PAGE_MASKS];
} Summary;
