// Another user of NVTX, built with NVIDIA's headers.
#include <nvtx3/nvToolsExt.h>

int push_from_c(void) { return nvtxRangePushA("c range"); }
int pop_from_c(void) { return nvtxRangePop(); }

int work(void) {
	nvtxMarkA("c busy");
	return 0;
}
