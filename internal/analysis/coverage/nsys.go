package coverage

import (
	"slices"
	"strings"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/words"
)

// maxNsysWarnings is how many of nsys's warnings become notes.
const maxNsysWarnings = 3

// noteNsys passes on nsys's warnings, but not those that it gives for every
// process that does not use CUDA or NVTX, or that the shutdown mark disproves.
func (f *checker) noteNsys() {
	usesCUDA, mayLackNVTX := map[uint32]bool{}, map[uint32]bool{}
	for _, p := range f.Processes {
		usesCUDA[p.PID], mayLackNVTX[p.PID] = p.Calls.Len()+p.Work.Len() > 0,
			!p.Shutdown && (p.UsesUs || p.Ranges.Len() > 0)
		if launches := p.LaunchCalls; launches > 0 && p.Work.Len() == 0 {
			f.Complete = false
			f.note("Process %d made %s, and the report has none of their work on the GPU. "+
				"Either nsys could not trace this GPU and driver, or the program exited before nsys had saved the work. "+
				"If you ran nsys yourself, use gonvtx profile, which waits for that.", p.PID, words.Count(launches, "launch call"))
		}
	}
	var texts []string
	for _, w := range f.Report.Warnings {
		isRoutine := strings.Contains(w.Text, "CUDA") && !usesCUDA[w.PID] && isAboutAbsence(w.Text) ||
			strings.Contains(w.Text, "NVTX") && !mayLackNVTX[w.PID] && isAboutAbsence(w.Text)
		text := "nsys warns: " + abridge(w.Text)
		if w.IsError {
			text = "nsys had an error: " + abridge(w.Text)
		}
		if !isRoutine && !slices.Contains(texts, text) {
			texts = append(texts, text)
		}
		f.Complete = f.Complete && !isImportError(w)
	}
	for i, text := range texts {
		if i == maxNsysWarnings {
			f.note("nsys has %s; its Diagnostics Summary shows them.", words.Count(len(texts)-i, "more warning"))
			break
		}
		f.note("%s", text)
	}
}

// isImportError reports whether nsys failed to turn some of what it had captured into the report.
func isImportError(w model.Warning) bool {
	return strings.Contains(w.Text, "Error when processing events")
}

// abridge keeps both ends of a long message. The middle is mostly nsys's C++ types.
func abridge(text string) string {
	const end = 80
	if len(text) <= 3*end {
		return text
	}
	fields, head, tail := strings.Fields(text), 0, 0
	for length := 0; head < len(fields) && length+len(fields[head]) < end; head++ {
		length += len(fields[head]) + 1
	}
	for length := 0; tail < len(fields) && length+len(fields[len(fields)-1-tail]) < end; tail++ {
		length += len(fields[len(fields)-1-tail]) + 1
	}
	return strings.Join(slices.Concat(fields[:head], []string{"…"}, fields[len(fields)-tail:]), " ")
}

func isAboutAbsence(warning string) bool {
	return strings.HasPrefix(warning, "No ") || strings.HasPrefix(warning, "Not all ") || strings.Contains(warning,
		"might have not been started")
}
