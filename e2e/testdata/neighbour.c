// Another user of NVTX, built with NVIDIA's headers.
#include <nvtx3/nvToolsExt.h>

int push_from_c(void) { return nvtxRangePushA("c range"); }
int pop_from_c(void) { return nvtxRangePop(); }

int work(void) {
	nvtxMarkA("c busy");
	return 0;
}

int annotate_in_every_way(void) {
	nvtxEventAttributes_t text = {.version = NVTX_VERSION, .size = sizeof text, .messageType = NVTX_MESSAGE_TYPE_ASCII};
	nvtxEventAttributes_t handle = text;
	nvtxDomainHandle_t domain = nvtxDomainCreateA("library");
	text.message.ascii = "event";
	handle.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
	handle.message.registered = nvtxDomainRegisterStringA(domain, "registered");

	nvtxRangeId_t started = nvtxRangeStartA("started");
	nvtxRangePushA("outer");
	nvtxDomainRangePushEx(domain, &handle);
	nvtxRangePushW(L"wide é漢😀");
	nvtxRangeEnd(started);
	nvtxDomainRangePop(nvtxDomainCreateA("library")); // each domain has a stack of its own
	nvtxMarkEx(&text);
	nvtxRangePop();
	nvtxRangePop();
	nvtxDomainRangeEnd(domain, nvtxDomainRangeStartEx(domain, &text));
	return 0;
}
