package render

import (
	"bytes"
	"strings"
	"testing"

	"github.com/gonvtx/gonvtx/internal/analysis"
	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/modeltest"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
)

func TestCFramesReachEveryView(t *testing.T) {
	r := modeltest.OneGap()
	r.CallC(1, 1000, 1988, "main.next", "main.main")
	wait := func(start, end int64, call, function string) model.NativeSample {
		span, stack := modeltest.Span(start, end), r.CStack("libd.so", "libc.so.6:"+function, "open_session")
		return model.NativeSample{Span: span, Weight: span.Len(), Stack: stack, WaitsIn: r.Name(call)}
	}
	r.NativeSamples = []model.NativeSample{wait(900, 1741, "futex", "pthread_mutex_lock"), wait(1741, 2500, "read", "read")}
	f := analysis.Analyze(r.Model(), analysis.Options{MinGap: analysis.DefaultMinGap})
	var saved bytes.Buffer
	f.Profile.Save(&saved)
	p, err := profile.Load(&saved)
	if err != nil {
		t.Fatal(err)
	}
	const inC, forLock = 988e3, 741e3
	for _, kind := range []profile.Kind{profile.Gap, profile.Own} {
		samples := p.Of(kind).InC()
		if got := samples.Where((*profile.Sample).WaitsForCLock).Time(); samples.Time() != inC || got != forLock || samples.Sum().CPU != 0 {
			t.Errorf("got %+v in C and %d for a lock in kind %d, want %v and %v", samples.Sum(), got, kind, inC, forLock)
		}
	}

	var text bytes.Buffer
	JSON(&text, f)
	want := `"native":{"library":"libd.so","function":"open_session","running_ns":0,"waiting_ns":988000,"waits_in":"futex","lock_ns":741000`
	if got := strings.Join(strings.Fields(text.String()), ""); !strings.Contains(got, want) {
		t.Errorf("got %s, want %s in it", got, want)
	}

	var stacks []string
	for _, s := range AsPprof(p, f.Verdict).Sample {
		stack := strings.Join(s.Label["in_c"], "") + ":"
		for _, l := range s.Location {
			stack += " " + l.Line[0].Function.Name
		}
		stacks = append(stacks, stack)
	}
	if got, want := strings.Join(stacks, "\n"), "read: native read open_session main.next main.main"; !strings.Contains(got, want) {
		t.Errorf("got the stacks\n%s\nwant %q among them", got, want)
	}
}
