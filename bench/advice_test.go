//go:build linux && cgo

package bench

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/gonvtx/gonvtx/internal/testenv"
)

// corpus is a module of programs. One with a fault has the best fix that is known, in best.patch,
// and what a reader made of its report's first advice, in advised.patch.
const corpus = "testdata/corpus"

// A remedy is what this benchmark reads of one in gonvtx stalls' JSON.
type remedy struct {
	Kind    string
	Site    struct{ Function string }
	Speedup struct{ Low, High float64 }
}

// buildVariant builds a program of the corpus, with a patch unless that is "".
func buildVariant(b *testing.B, command, program, patch string) string {
	return built(b, "corpus-"+program+"-"+patch, func(out string) []string {
		module := b.TempDir()
		if err := os.CopyFS(module, os.DirFS(corpus)); err != nil {
			b.Fatal(err)
		}
		testenv.Run(b, module, "go", "mod", "edit", "-replace=github.com/gonvtx/gonvtx="+testenv.Root())
		if patch != "" {
			testenv.Run(b, filepath.Join(module, program), "git", "apply", patch)
		}
		return []string{"env", "-C", module, command, "build", "-o", out, "./" + program}
	})
}

func adviceFor(b *testing.B, command, binary string) []remedy {
	report := filepath.Join(b.TempDir(), "run.json")
	testenv.Run(b, "", command, "profile", "--recorder", "-o", report, binary)
	out, err := exec.Command(command, "stalls", "--format=json", report).Output()
	var document struct{ Remedies []remedy }
	if err == nil {
		err = json.Unmarshal(out, &document)
	}
	if err != nil {
		b.Fatalf("cannot read the report of %s: %v", binary, err)
	}
	return document.Remedies
}

var rateLine = regexp.MustCompile(`(?m)^rate (\S+)`)

// speedOf returns the requests a second that a server prints, or else the runs a second.
func speedOf(b *testing.B, binary string) float64 {
	start := time.Now()
	out := testenv.Run(b, "", binary)
	speed := 1 / time.Since(start).Seconds()
	if match := rateLine.FindStringSubmatch(out); match != nil {
		speed, _ = strconv.ParseFloat(match[1], 64)
	}
	return speed
}

// BenchmarkAdvice reports for each program of the corpus the speedup that is predicted for its first
// remedy, and the speedups that its patches give. It logs that remedy beside the one that was applied.
func BenchmarkAdvice(b *testing.B) {
	command := goProgram(b, "../cmd/gonvtx")
	programs, _ := filepath.Glob(corpus + "/*/main.go")
	for _, source := range programs {
		folder := filepath.Dir(source)
		program := filepath.Base(folder)
		b.Run(program, func(b *testing.B) {
			written := buildVariant(b, command, program, "")
			var first remedy
			if remedies := adviceFor(b, command, written); len(remedies) > 0 {
				first = remedies[0]
			}
			b.Logf("First advice: %s %s", first.Kind, first.Site.Function)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(first.Speedup.Low, "low")
			b.ReportMetric(first.Speedup.High, "high")

			variants := map[string]string{}
			for _, patch := range []string{"advised.patch", "best.patch"} {
				if text, err := os.ReadFile(filepath.Join(folder, patch)); err == nil {
					heading, _, _ := bytes.Cut(text, []byte("\n"))
					b.Logf("%s: %s", patch, heading)
					variants[strings.TrimSuffix(patch, ".patch")] = buildVariant(b, command, program, patch)
				}
			}
			speedups := map[string][]float64{}
			for round := 0; round < *rounds && len(variants) > 0; round++ {
				before := speedOf(b, written)
				for name, binary := range variants {
					speedups[name] = append(speedups[name], speedOf(b, binary)/before)
				}
			}
			for name, values := range speedups {
				b.ReportMetric(median(values), name)
			}
		})
	}
}
