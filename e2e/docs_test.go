//go:build linux && cgo

package e2e

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gonvtx/gonvtx/internal/testenv"
)

// TestDocs compiles the manual's Go snippets, holds its reports against the golden files, and follows its links.
func TestDocs(t *testing.T) {
	t.Parallel()
	var pages []string
	for _, folder := range []string{"..", "../docs", "../docs/reference", "../bench"} {
		found, err := filepath.Glob(folder + "/*.md")
		check(t, err)
		pages = append(pages, found...)
	}
	golden := strings.Join(slices.Collect(maps.Values(snapshot(t, "../internal/analysis/render/testdata"))), "")
	snippets := files{"go.mod": appMod + fmt.Sprintf("require github.com/gonvtx/gonvtx v0.0.0\nreplace github.com/gonvtx/gonvtx => %q\n", testenv.Root())}
	for _, page := range pages {
		text, err := os.ReadFile(page)
		check(t, err)
		for _, block := range regexp.MustCompile("(?s)```(go|text)\n(.*?)```").FindAllStringSubmatch(string(text), -1) {
			if block[1] == "go" {
				snippets[fmt.Sprint("snippet", len(snippets), "/main.go")] = block[2]
				continue
			}
			for part := range strings.SplitSeq(block[2], "\n\n") {
				if !strings.Contains(golden, part) {
					t.Errorf("%s: got this, want a part of a report that the command prints:\n%s", page, part)
				}
			}
		}
		for _, link := range regexp.MustCompile(`\]\(([^)#:]*)(?:#([^)]*))?\)`).FindAllStringSubmatch(string(text), -1) {
			if target := filepath.Join(filepath.Dir(page), cmp.Or(link[1], filepath.Base(page))); !hasAnchor(target, link[2]) {
				t.Errorf("%s: got a link to %s#%s, want one that exists", page, target, link[2])
			}
		}
	}
	sums, err := os.ReadFile("../go.sum")
	check(t, err)
	snippets["go.sum"] = string(sums)
	above(t, "files, with go.mod and go.sum", len(snippets), 2)
	testenv.Run(t, snippets.write(t), "go", "vet", "-mod=mod", "./...")
}

func hasAnchor(path, anchor string) bool {
	if _, err := os.Stat(path); err != nil || anchor == "" {
		return err == nil
	}
	text, _ := os.ReadFile(path)
	return slices.ContainsFunc(regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(string(text), -1), func(heading []string) bool {
		return strings.ReplaceAll(regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-") == anchor
	})
}

// TestGuide runs the guide's commands that profile the example and look at its report.
func TestGuide(t *testing.T) {
	t.Parallel()
	testenv.Newest(t)
	dir, steps := checkout(t, "gcstall"), fenced(t, "guide.md", "sh", 4)
	// On a busy machine, start-up would be most of the example's one second, and the report would be about that.
	steady := strings.NewReplacer(
		"gonvtx profile", "gonvtx profile --from kernel",
		"gonvtx stalls", "gonvtx stalls --from kernel",
	)
	o := shell(t, job{dir: dir}, steady.Replace(steps[1]+steps[2]))
	contains(t, o.stderr, "Where in your code", "assist main.newBatch")
	contains(t, o.stdout, "Type: idle", "main.newBatch")
	contains(t, snapshot(t, dir)["page.html"], "<!doctype html>", "main.newBatch")
}

// TestManualsRemedies runs each example on one CPU and on several, where advice that starts no worker or loses data shows.
func TestManualsRemedies(t *testing.T) {
	t.Parallel()
	for _, example := range fenced(t, "reference/remedies.md", "go", 2) {
		dir := files{"go.mod": appMod, "main.go": example}.write(t)
		testenv.Run(t, dir, "go", "build", "-o", "example", ".")
		_, want, _ := strings.Cut(example, "// Output: ")
		for _, procs := range []string{"1", "4"} {
			equal(t, "output on "+procs+" CPUs", strings.TrimSpace(testenv.Run(t, dir, "env", "GOMAXPROCS="+procs, "./example")), strings.TrimSpace(want))
		}
	}
}
