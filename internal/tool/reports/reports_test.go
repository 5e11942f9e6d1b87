package reports

import (
	"os"
	"runtime"
	"slices"
	"testing"
	"weak"

	"github.com/gonvtx/gonvtx/internal/analysis"
	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/testenv"
	"github.com/gonvtx/gonvtx/internal/tool/console"
)

func TestOneReportInMemory(t *testing.T) {
	var works []weak.Pointer[model.Process]
	held := func() int {
		return len(slices.DeleteFunc(slices.Clone(works), func(p weak.Pointer[model.Process]) bool { return p.Value() == nil }))
	}
	paths := slices.Repeat([]string{testenv.Export(t, "gcstall")}, maxTogether+1)
	s, err := Reader{Console: console.New(os.Stderr)}.SummarizeEach(t.Context(), paths, func(_ string, f *analysis.Findings) {
		if got := held(); got != 0 {
			t.Errorf("got %d earlier reports in memory, want none", got)
		}
		works = append(works, weak.Make(f.Report.Processes[0]))
	})
	if runtime.GC(); err != nil || len(works) != len(paths) || held() != 0 {
		t.Errorf("got %v, with %d reports read and %d still held, want %d and none", err, len(works), held(), len(paths))
	}
	runtime.KeepAlive(s)
}
