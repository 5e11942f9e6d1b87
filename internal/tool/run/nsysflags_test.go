package run

import (
	"strings"
	"testing"
	"time"

	"github.com/gonvtx/gonvtx/internal/tool/nsys"
)

func TestNsysFlags(t *testing.T) {
	const trace, rest = "--trace=cuda,nvtx ", "--sample=none --cpuctxsw=none --wait=primary "
	for _, c := range []struct {
		year, minor int
		delay       time.Duration
		given, want string // want is what goes before given
	}{
		{2026, 1, 0, "", trace + rest},
		{2025, 1, time.Second, "", trace + rest + "--start-later=true"},
		{2026, 1, 0, "-d 5", trace + rest + "--kill=none"},
		{2026, 1, 0, "--duration=5 --kill sigterm", trace + rest},
		{2026, 1, 0, "--duration-frames=60", trace + rest},
		{2025, 3, 0, "", trace + rest + "--nvtx-domain-exclude=TSL"},
		{2025, 3, 0, "-t nvtx,osrt", rest + "--nvtx-domain-exclude=TSL"},
		{2025, 3, 0, "--trace=cuda", rest},
		{2025, 3, 0, "--nvtx-domain-include=Go", trace + rest},
		{2025, 3, 0, "--nvtx-domain-exclude=NCCL", trace + rest},
	} {
		r := Run{Nsys: &nsys.Tool{Year: c.year, Minor: c.minor}, NsysFlags: strings.Fields(c.given), Window: Window{Delay: c.delay}}
		if got, want := strings.Join(r.nsysFlags(), " "), strings.Join(strings.Fields(c.want+" "+c.given), " "); got != want {
			t.Errorf("%+v: got %q, want %q", c, got, want)
		}
	}
}
