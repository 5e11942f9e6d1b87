//go:build linux && cgo

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/gonvtx/gonvtx/internal/testenv"
)

// TestDocs compiles the manual's Go snippets, and holds the README's reports against the golden files.
func TestDocs(t *testing.T) {
	t.Parallel()
	pages, _ := filepath.Glob("../docs/*.md")
	golden := snapshot(t, "../internal/analysis/render/testdata")
	snippets := files{"go.mod": appMod + fmt.Sprintf("require github.com/gonvtx/gonvtx v0.0.0\nreplace github.com/gonvtx/gonvtx => %q\n", testenv.Root())}
	for _, page := range append(pages, "../README.md") {
		text, err := os.ReadFile(page)
		check(t, err)
		for _, block := range regexp.MustCompile("(?s)```(go|text)\n(.*?)```").FindAllStringSubmatch(string(text), -1) {
			if block[1] == "go" {
				snippets[fmt.Sprint("snippet", len(snippets), "/main.go")] = block[2]
			} else if !strings.Contains(golden["gcstall.txt"]+golden["gcstall-fixed.txt"], block[2]) {
				t.Errorf("%s shows a report that the command does not print:\n%s", page, block[2])
			}
		}
	}
	sums, err := os.ReadFile("../go.sum")
	check(t, err)
	snippets["go.sum"] = string(sums)
	equal(t, "has snippets", len(snippets) > 2, true)
	testenv.Run(t, snippets.write(t), "go", "vet", "-mod=mod", "./...")
}
