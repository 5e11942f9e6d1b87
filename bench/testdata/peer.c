// The C side of the benchmarks, with NVIDIA's headers. The Go and Python sides
// load it, and take turns with it in one process.
#include <nvtx3/nvToolsExt.h>
#include <string.h>

static nvtxDomainHandle_t domain;
static nvtxEventAttributes_t event = {.version = NVTX_VERSION, .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE};

void peer_start(void) {
	domain = nvtxDomainCreateA("bench");
	event.colorType = NVTX_COLOR_ARGB;
	event.color = 0xff5b9a68;
	event.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
	event.message.registered = nvtxDomainRegisterStringA(domain, "message");
}

void peer_loop(const char *what, long n) {
	if (strcmp(what, "mark") == 0)
		while (n--)
			nvtxDomainMarkEx(domain, &event);
	else if (strcmp(what, "pair") == 0)
		while (n--)
			nvtxDomainRangeEnd(domain, nvtxDomainRangeStartEx(domain, &event));
	else
		while (n--) {
			nvtxDomainRangePushEx(domain, &event);
			nvtxDomainRangePop(domain);
		}
}
