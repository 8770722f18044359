#include "heap.h"

void heap_add(Heap *heap, Nanos key, int value) {
    int place = heap->count;
    (void)APPEND_IN_ROOM(heap->entries, heap->count, heap->capacity);
    while (place > 0 && key < heap->entries[(place - 1) / 2].key) {
        heap->entries[place] = heap->entries[(place - 1) / 2];
        place = (place - 1) / 2;
    }
    heap->entries[place] = (Entry){key, value};
}

Entry heap_take(Heap *heap) {
    const Entry first = heap->entries[0];
    const Entry moved = heap->entries[--heap->count];
    int place = 0;
    for (int child = 1; child < heap->count; child = 2 * place + 1) {
        if (child + 1 < heap->count && heap->entries[child + 1].key < heap->entries[child].key) child++;
        if (heap->entries[child].key >= moved.key) break;
        heap->entries[place] = heap->entries[child];
        place = child;
    }
    heap->entries[place] = moved;
    return first;
}
