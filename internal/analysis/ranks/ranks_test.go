package ranks

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/runs"
	. "github.com/gonvtx/gonvtx/internal/analysis/runs/runstest"
	"github.com/gonvtx/gonvtx/internal/event"
)

func network(micros float64) Stall {
	return Stall{Kind: model.Blocked, Micros: micros, Reason: event.ReasonNetwork}
}

func jobOf(ranks ...Loop) *Job {
	var reports runs.Run
	for i, rank := range ranks {
		reports = append(reports, rank.Report(fmt.Sprint("rank", i)))
	}
	return Of(reports)
}

func TestWhoIsWaitedFor(t *testing.T) {
	inNCCL, late, onSocket := Loop{Collective: 900}, Loop{Stalls: []Stall{Assist(800)}, Collective: 100}, Stalling(network(800))
	inRPC := Stalling(Stall{Kind: model.Blocked, Micros: 800, Function: "net/rpc.(*Client).Call", Reason: "chan receive"})
	for name, c := range map[string]struct {
		ranks         []Loop
		want, verdict string
	}{
		"collectives":          {[]Loop{inNCCL, late, inNCCL}, "rank1", "The garbage collector costs it 42.0%"},
		"sockets":              {[]Loop{onSocket, onSocket, Stalling(Sleep(800))}, "rank2", "with the cause blocked"},
		"remote calls":         {[]Loop{Stalling(Assist(800)), inRPC}, "rank0", "garbage collector"},
		"a slower GPU":         {[]Loop{inNCCL, {Kernel: 1800, Collective: 100}}, "rank1", "more work on its device"},
		"all alike":            {[]Loop{inNCCL, inNCCL}, "", "equally long"},
		"two are late":         {[]Loop{late, inNCCL, late}, "", "equally long"},
		"idle, but unrelated":  {[]Loop{Stalling(Assist(800)), Stalling(Sleep(800))}, "", "none spends long"},
		"of other lengths":     {[]Loop{inNCCL, late.With(func(l *Loop) { l.Steps = 500 })}, "", "did not run in step"},
		"not of the job":       {[]Loop{inNCCL, Stalling(Assist(900))}, "", "runs collectives"},
		"its waits are unseen": {[]Loop{onSocket, onSocket.With(func(l *Loop) { l.Seen = 0.6 })}, "", "equally long"},
		"nothing is seen":      {[]Loop{onSocket, onSocket.With(func(l *Loop) { l.Seen = 0.01 })}, "", "no known cause"},
		"and a parent":         {[]Loop{{NoGPU: true}, inNCCL, late}, "rank2", "The others wait for"},
		"only one has work":    {[]Loop{inNCCL, {NoGPU: true}}, "", "The others hold no GPU work"},
		"one lost its kernels": {[]Loop{inNCCL, late, {LostWork: true}}, "", "rank2 holds no GPU work"},
		"none has":             {[]Loop{{NoGPU: true}, {NoGPU: true}}, "", "None of the 2 reports"},
	} {
		j := jobOf(c.ranks...)
		if got := cmp.Or(j.WaitedFor, new(runs.Report)).Name; got != c.want {
			t.Errorf("%s: got %q (%s), want %q", name, got, j.Verdict, c.want)
		}
		WantIn(t, j.Verdict, c.verdict)
	}
}

func TestManyRanks(t *testing.T) {
	ranks := slices.Repeat([]Loop{{Collective: 900, Steps: 200}}, 64)
	ranks[40] = Loop{Stalls: []Stall{Assist(800)}, Collective: 100, Steps: 200}
	j := jobOf(ranks...)
	var text, document bytes.Buffer
	if err := cmp.Or(j.Text(&text), j.JSON(&document)); err != nil {
		t.Fatal(err)
	}
	WantIn(t, text.String(), "\n  rank40 ", "Sites in rank40", "main.go:10")
	if lines := strings.Count(text.String(), "\n"); lines > 45 {
		t.Errorf("got %d lines, want a screen of 45:\n%s", lines, &text)
	}
	var got struct {
		WaitedFor string  `json:"waited_for"`
		GC        float64 `json:"gc_share"`
		Totals    map[string]int64
		Reports   []jsonRank
	}
	if err := json.Unmarshal(document.Bytes(), &got); err != nil {
		t.Fatal(err)
	}
	const want = "rank40 0.42 159200000 64 0.47"
	if got := fmt.Sprintf("%s %.2f %d %d %.2f", got.WaitedFor, got.GC, got.Totals["assist"], len(got.Reports), *got.Reports[0].Waiting); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
