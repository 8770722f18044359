// A library with its own copy of NVTX.
#include <nvtx3/nvToolsExt.h>

__attribute__((visibility("default"))) void work(void);

void work(void) {
    nvtxRangePushA("in the library");
    nvtxRangePop();
}
