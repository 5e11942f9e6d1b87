//go:build linux && cgo

package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gonvtx/gonvtx/internal/testenv"
)

// fenced returns the blocks of one language in a page of the manual, of which there must be that many.
func fenced(t *testing.T, page, language string, want int) (blocks []string) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("..", "docs", page))
	check(t, err)
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(string(text), -1) {
		blocks = append(blocks, match[1])
	}
	if len(blocks) != want {
		t.Fatalf("%s: got %d blocks of %s, want %d", page, len(blocks), language, want)
	}
	return blocks
}

// checkout returns a folder in which a page's commands find the example, and can leave their files.
func checkout(t *testing.T, name string) string {
	dir := t.TempDir()
	check(t, os.Mkdir(filepath.Join(dir, "examples"), 0o777))
	check(t, os.Symlink(example(t, name), filepath.Join(dir, "examples", name)))
	return dir
}

type difference struct {
	Before, After *float64
	Change        string
}

type comparison struct {
	Before struct{ Runs int }
	Idle   difference `json:"idle_share"`
	GC     difference `json:"gc_share"`
	Sites  []struct {
		Function, Cause string
		difference
	}
	Ranges []struct{ Name, Change string }
}

func compared(t *testing.T, dir, args string, status int) (c comparison) {
	t.Helper()
	check(t, json.Unmarshal([]byte(shell(t, job{dir: dir, status: status}, "gonvtx diff --format json "+args).stdout), &c))
	return c
}

func TestFixItAndProveIt(t *testing.T) {
	t.Parallel()
	dir := checkout(t, "gcstall")
	o := shell(t, job{dir: dir, env: withoutNsys(t)}, fenced(t, "compare.md", "sh", 2)[0])
	contains(t, o.stdout, "the run took", "The garbage collector's time fell")
	equal(t, "runs", compared(t, dir, "before/ after/", 0).Before.Runs, 5)

	// What diff makes of two runs is held on recordings, since a busy machine may rightly leave it undecided.
	recorded := job{dir: dir, args: []string{fixture("gcstall-stacks"), fixture("gcstall-fixed-stacks")}}
	shell(t, recorded, `ln -s "$1" old; ln -s "$2" new`)
	c := compared(t, dir, "--fail-over 0% old new", 0)
	equal(t, "the GC's share", c.GC.Change, "better")
	equal(t, "the first site", c.Sites[0].Function+" "+c.Sites[0].Change, "main.newBatch better")
	equal(t, "the first range", c.Ranges[0], struct{ Name, Change string }{"prepare", "better"})
	equal(t, "the other way", compared(t, dir, "--fail-over 5% new old", 1).GC.Change, "worse")
	contains(t, shell(t, job{dir: dir}, "gonvtx diff new old").stdout, "Worse: the run took")
	printed, shown := shell(t, job{dir: dir}, "gonvtx diff old new").stdout, fenced(t, "compare.md", "console", 1)[0]
	equal(t, "the start of the output, which the page shows", printed[:min(len(printed), len(shown))], shown)
}

func TestSeveralRanks(t *testing.T) {
	t.Parallel()
	dir := checkout(t, "ranks")
	o := shell(t, job{dir: dir, env: withoutNsys(t)}, fenced(t, "compare.md", "sh", 2)[1])
	contains(t, o.stdout, "Over 3 reports", "The others wait for rank1.", "The garbage collector costs it", "Sites in rank1.", "main.run")

	var summary struct {
		WaitedFor string `json:"waited_for"`
		Reports   []struct {
			Name    string
			Waiting float64 `json:"waiting_share"`
		}
	}
	o = shell(t, job{dir: dir, status: 1}, "gonvtx stalls --format json --fail-over 10% rank?.*")
	check(t, json.Unmarshal([]byte(o.stdout), &summary))
	contains(t, o.stderr, "share in rank1.")
	equal(t, "waited_for", summary.WaitedFor, summary.Reports[1].Name)
	above(t, "rank 0's waiting", summary.Reports[0].Waiting, summary.Reports[1].Waiting)

	shell(t, job{dir: dir}, "gonvtx stalls --format pprof -o all.pprof rank?.*")
	tags := testenv.Run(t, dir, "go", "tool", "pprof", "-tags", "all.pprof")
	contains(t, tags, "report:", summary.Reports[0].Name, summary.Reports[1].Name, summary.Reports[2].Name)

	// Without the rank that is late, there is nobody to blame.
	contains(t, shell(t, job{dir: dir}, "gonvtx stalls rank[02].*").stdout, "do not show one that the others wait for")
}

func TestGuardItInCI(t *testing.T) {
	t.Parallel()
	dir, steps := checkout(t, "gcstall"), fenced(t, "ci.md", "sh", 3)
	for i, step := range steps {
		o := shell(t, job{dir: dir, env: withoutNsys(t), status: []int{0, 0, 1}[i]}, step)
		if i == len(steps)-1 {
			contains(t, o.stderr, "the GC's share grew by", "over the budget of 5")
		}
	}
	equal(t, "a report against itself", compared(t, dir, "--fail-over 5% change.* change.*", 0).GC.Change, "noise")

	contains(t, shell(t, job{dir: dir, status: 2}, "gonvtx stalls baseline.json").stderr, "only gonvtx diff reads that")
	edited := `{ printf '\xef\xbb\xbf'; sed 's/$/\r/' baseline.json; } | gzip | gonvtx diff --fail-over 5% - change.*`
	contains(t, shell(t, job{dir: dir, status: 1}, edited).stderr, "over the budget of 5")

	// With no hooks, nothing is known of the GC.
	shell(t, job{dir: dir}, "GO_NVTX_OUTPUT=bare.json examples/gcstall -steps 300")
	c := compared(t, dir, "--fail-over 5% baseline.* bare.json", 2)
	equal(t, "the GC's share with no hooks", c.GC.After, nil)
	equal(t, "its change", c.GC.Change, "")
	shell(t, job{dir: dir, status: 2}, "gonvtx stalls --fail-over 5% main.* bare.json")
	shell(t, job{dir: dir, status: 1}, "gonvtx stalls --fail-over 5% bare.json change.*")
}

func TestWindowFlags(t *testing.T) {
	t.Parallel()
	count := func(args ...string) int {
		return len(stalls(t, 0, slices.Concat(args, []string{fixture("gcstall")})...).Gaps)
	}
	all, early, late := count(), count("--to=2s"), count("--from=2s")
	within(t, "gaps before 2 s", early, 1, all-1)
	within(t, "gaps before and after it", early+late, all-1, all)
	equal(t, "gaps from the first range named kernel", count("--from=kernel"), all)
	for args, want := range map[string]string{"--from=nothing": `"nothing"`, "--from=3s --to=2s": "--from"} {
		o := job{args: slices.Concat([]string{command(t), "stalls", fixture("gcstall")}, strings.Fields(args)), status: 2}.run(t)
		contains(t, o.stderr, want, "gcstall.sqlite.gz")
	}
}
