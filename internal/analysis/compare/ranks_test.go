package compare

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/event"
)

func network(micros float64) stall {
	return stall{kind: model.Blocked, micros: micros, reason: event.ReasonNetwork}
}

func jobOf(ranks ...loop) *Job {
	var runs []*Run
	for i, rank := range ranks {
		runs = append(runs, rank.run(fmt.Sprint("rank", i)))
	}
	return NewJob(runs)
}

func TestWhoIsWaitedFor(t *testing.T) {
	inNCCL, late, onSocket := loop{collective: 900}, loop{stalls: []stall{assist(800)}, collective: 100}, stalling(network(800))
	inRPC := stalling(stall{kind: model.Blocked, micros: 800, function: "net/rpc.(*Client).Call", reason: "chan receive"})
	for name, c := range map[string]struct {
		ranks         []loop
		want, verdict string
	}{
		"collectives":          {[]loop{inNCCL, late, inNCCL}, "rank1", "The garbage collector costs it 42.0%"},
		"sockets":              {[]loop{onSocket, onSocket, stalling(sleep(800))}, "rank2", "with the cause blocked"},
		"remote calls":         {[]loop{stalling(assist(800)), inRPC}, "rank0", "garbage collector"},
		"a slower GPU":         {[]loop{inNCCL, {kernel: 1800, collective: 100}}, "rank1", "more work on its device"},
		"all alike":            {[]loop{inNCCL, inNCCL}, "", "equally long"},
		"two are late":         {[]loop{late, inNCCL, late}, "", "equally long"},
		"idle, but unrelated":  {[]loop{stalling(assist(800)), stalling(sleep(800))}, "", "none spends long"},
		"of other lengths":     {[]loop{inNCCL, late.with(func(l *loop) { l.steps = 500 })}, "", "did not run in step"},
		"not of the job":       {[]loop{inNCCL, stalling(assist(900))}, "", "runs collectives"},
		"its waits are unseen": {[]loop{onSocket, onSocket.with(func(l *loop) { l.seen = 0.6 })}, "", "equally long"},
		"nothing is seen":      {[]loop{onSocket, onSocket.with(func(l *loop) { l.seen = 0.01 })}, "", "no known cause"},
		"and a parent":         {[]loop{{noGPU: true}, inNCCL, late}, "rank2", "The others wait for"},
		"only one has work":    {[]loop{inNCCL, {noGPU: true}}, "", "The others hold no GPU work"},
		"one lost its kernels": {[]loop{inNCCL, late, {lostWork: true}}, "", "rank2 holds no GPU work"},
		"none has":             {[]loop{{noGPU: true}, {noGPU: true}}, "", "None of the 2 reports"},
	} {
		j := jobOf(c.ranks...)
		if got := cmp.Or(j.WaitedFor, new(Run)).Name; got != c.want {
			t.Errorf("%s: got %q (%s), want %q", name, got, j.Verdict, c.want)
		}
		wantIn(t, j.Verdict, c.verdict)
	}
}

func TestManyRanks(t *testing.T) {
	ranks := slices.Repeat([]loop{{collective: 900, steps: 200}}, 64)
	ranks[40] = loop{stalls: []stall{assist(800)}, collective: 100, steps: 200}
	j := jobOf(ranks...)
	var text, document bytes.Buffer
	if err := cmp.Or(j.Text(&text), j.JSON(&document)); err != nil {
		t.Fatal(err)
	}
	wantIn(t, text.String(), "\n  rank40 ", "Sites in rank40", "main.go:10")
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
