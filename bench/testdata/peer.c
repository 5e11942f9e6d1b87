// The C side of the benchmarks, with NVIDIA's headers. The Go and Python sides
// load it, and take turns with it in one process.
#include <nvtx3/nvToolsExt.h>

enum { MARK, PAIR, PUSH_POP };

static nvtxDomainHandle_t domain;
static nvtxEventAttributes_t event = {.version = NVTX_VERSION, .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE};

void peer_start(void) {
	domain = nvtxDomainCreateA("bench");
	event.colorType = NVTX_COLOR_ARGB;
	event.color = 0xff5b9a68;
	event.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
	event.message.registered = nvtxDomainRegisterStringA(domain, "message");
}

void peer_loop(int kind, long n) {
	if (kind == MARK)
		while (n--)
			nvtxDomainMarkEx(domain, &event);
	else if (kind == PAIR)
		while (n--)
			nvtxDomainRangeEnd(domain, nvtxDomainRangeStartEx(domain, &event));
	else
		while (n--) {
			nvtxDomainRangePushEx(domain, &event);
			nvtxDomainRangePop(domain);
		}
}

// One NVTX call at a time, for the least that a binding could do.

uint64_t peer_begin(int kind) {
	if (kind == MARK) {
		nvtxDomainMarkEx(domain, &event);
		return 0;
	}
	return kind == PAIR ? nvtxDomainRangeStartEx(domain, &event) : (uint64_t)nvtxDomainRangePushEx(domain, &event);
}

void peer_end(int kind, uint64_t id) {
	if (kind == PAIR)
		nvtxDomainRangeEnd(domain, id);
	else
		nvtxDomainRangePop(domain);
}
