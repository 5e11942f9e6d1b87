//go:build linux && cgo

package e2e

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// The programs here print a cost that depends only on their code, so these tests need no quiet machine.
const costMetric = `--metric=^cost: (\d+)$`

// costMain returns a program that prints the value of an expression as its cost.
func costMain(declarations, expression string) string {
	return "package main\n\nimport \"fmt\"\n" + declarations + "\nfunc main() { fmt.Println(\"cost:\", " + expression + ") }\n"
}

// A checkedOut is a folder of a test's own, with git repositories in it.
type checkedOut struct {
	t   *testing.T
	dir string
}

// gitEnv keeps the machine's own settings of git out of a test.
var gitEnv = []string{
	"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1",
	"GIT_AUTHOR_NAME=a", "GIT_AUTHOR_EMAIL=a@example.com", "GIT_COMMITTER_NAME=a", "GIT_COMMITTER_EMAIL=a@example.com",
}

func (c checkedOut) sh(script string) {
	c.t.Helper()
	shell(c.t, job{dir: c.dir, env: gitEnv}, "commit() { git add -A; git commit -qm change; }\n"+script)
}

// committed returns a repository whose one commit has the files.
func committed(t *testing.T, f files) checkedOut {
	c := checkedOut{t, f.write(t)}
	c.sh("git init -q; commit")
	return c
}

// state returns the content and the time of every file and folder, those of git too.
func (c checkedOut) state() map[string]string {
	state := map[string]string{}
	check(c.t, filepath.WalkDir(c.dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		content, _ := os.ReadFile(path)
		state[path] = fmt.Sprint(info.Mode(), info.ModTime(), string(content))
		return err
	}))
	return state
}

// prove runs gonvtx prove in a subfolder, and checks that it leaves no trace there or in TMPDIR.
func (c checkedOut) prove(j job, args ...string) *outcome {
	c.t.Helper()
	// With a new time on its files, git would refresh an index if it were let.
	c.sh(`find . -name '*.go' -exec touch -d '1 hour ago' {} +`)
	before, temporary := c.state(), c.t.TempDir()
	j.dir, j.env = filepath.Join(c.dir, j.dir), slices.Concat(j.env, gitEnv, []string{"TMPDIR=" + temporary})
	j.args = slices.Concat([]string{command(c.t), "prove", "--recorder", costMetric}, args)
	o := j.run(c.t)
	after := c.state()
	for _, path := range slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after))) {
		if before[path] != after[path] {
			c.t.Errorf("gonvtx prove has changed %s", path)
		}
	}
	equal(c.t, "temporary files", fmt.Sprint(slices.Collect(maps.Keys(snapshot(c.t, temporary)))), "[]")
	return o
}

func (c checkedOut) wantSpeedup(want float64, j job, args ...string) *outcome {
	c.t.Helper()
	o := c.prove(j, append([]string{"--format=json"}, args...)...)
	var got struct {
		Version, Runs      int
		Change             string
		Speedup, Low, High float64
	}
	check(c.t, json.Unmarshal([]byte(o.stdout), &got))
	change := map[bool]string{true: "better", false: "worse"}[want > 1]
	if want == 1 {
		change = "noise"
	}
	equal(c.t, "the result", fmt.Sprintf("%d %s %.3f %.3f %.3f %d", got.Version, got.Change, got.Speedup, got.Low, got.High, got.Runs),
		fmt.Sprintf("1 %s %.3f %.3[2]f %.3[2]f 14", change, want))
	return o
}

// Each source of the cost is halved in a way of its own, so a base that sees any of the new code gives another speedup.
func TestProveBuildsTheCommit(t *testing.T) {
	t.Parallel()
	library := func(name string) files {
		return files{"go.mod": "module " + name + "\ngo 1.26\n", "cost.go": "package " + name + "\nconst Cost = 2\n"}
	}
	f := files{
		"repo/.gitignore": "generated.go\ndist/\ninput\n",
		"repo/app/go.mod": appMod + "require (\nnear v0.0.0\nfar v0.0.0\nfixed v0.0.0\nsub v0.0.0\n)\n" +
			"replace near => ../near\nreplace far => ../../far\nreplace sub => ../sub\n",
		"repo/app/cmd/main.go": costMain(`import ("embed"; "os"; "far"; "fixed"; "near"; "sub")
			//go:embed weights web
			var assets embed.FS
			var added, removed = 2, 1
			func size(content []byte, err error) int { if err != nil { panic(err) }; return len(content) }`,
			`far.Cost * fixed.Cost * near.Cost * sub.Cost * staged * added * removed * generated *
				size(assets.ReadFile("weights")) * size(assets.ReadFile("web/dist/page")) * size(os.ReadFile("input"))`),
		"repo/app/cmd/staged.go":     "package main\nconst staged = 2\n",
		"repo/app/cmd/removed.go":    "package main\nfunc init() { removed = 2 }\n",
		"repo/app/cmd/generated.go":  "package main\nconst generated = 1\n",
		"repo/app/cmd/weights":       "22",
		"repo/app/cmd/web/index":     "1",
		"repo/app/cmd/web/dist/page": "1",
		"repo/app/input":             "1",
		"repo/app/settings.json":     "{}",
	}
	for _, dir := range []string{"far", "sub", "repo/near", "repo/fixed"} {
		for name, content := range library(filepath.Base(dir)) {
			f[dir+"/"+name] = content
		}
	}
	c := checkedOut{t, f.write(t)}
	c.sh(`(cd sub; git init -q; commit)
		cd repo; git init -q; git -c protocol.file.allow=always submodule -q add ../sub
		echo "replace fixed => \"$(pwd -P)/fixed\"" >>app/go.mod; commit
		echo stashed >app/settings.json; git stash -q
		printf '#!/bin/sh\ntouch hooked' >.git/hooks/post-index-change; chmod +x .git/hooks/post-index-change
		sed -i s/2/1/ app/cmd/staged.go; git add app/cmd/staged.go; rm -f hooked
		sed -i 's/= 2/= 1/' near/cost.go fixed/cost.go sub/cost.go
		printf 1 >app/cmd/weights; echo '{ }' >app/settings.json; rm app/cmd/removed.go
		echo 'package main; func init() { added = 1 }' >app/cmd/untracked.go
		ln -s repo ../link`)
	o := c.wantSpeedup(1<<7, job{dir: "repo/app"}, "./cmd")
	contains(t, o.stderr, "not compared: app/settings.json.")
	c.wantSpeedup(1<<7, job{dir: "link/app"}, filepath.Join(c.dir, "link/app/cmd"))
}

func TestProveInAWorkspace(t *testing.T) {
	t.Parallel()
	c := checkedOut{t, files{
		"go.work":          "go 1.26\nuse ./repo/app\nuse ./repo/lib\n",
		"repo/app/go.mod":  "module example.com/tool\ngo 1.26\n",
		"repo/app/main.go": costMain(`import "lib"`, "lib.Cost"),
		"repo/lib/go.mod":  "module lib\ngo 1.26\n",
		"repo/lib/cost.go": "package lib\nconst Cost = 3\n",
	}.write(t)}
	c.sh("cd repo; git init -q; commit; sed -i s/3/6/ lib/cost.go; commit")
	c.wantSpeedup(0.5, job{}, "--base=HEAD~1", "./repo/app")
	named := []string{"GOWORK=" + filepath.Join(c.dir, "go.work")}
	o := c.wantSpeedup(0.5, job{dir: "repo", env: named, status: 1}, "--base=HEAD~1", "--fail-slower=5%", "example.com/tool")
	contains(t, o.stderr, "the working tree is 100.0% slower than commit ")
}

func TestProveSeesAHeaderOutsideThePackage(t *testing.T) {
	if !*long {
		t.Skip("it builds the standard library again; run with -long")
	}
	t.Parallel()
	c := committed(t, files{
		"go.mod": appMod, "include/cost.h": "#define COST 8\n",
		"main.go": costMain("// #include \"include/cost.h\"\nimport \"C\"", "C.COST"),
	})
	c.sh("go build -buildvcs=false -o /dev/null .; sed -i s/8/2/ include/cost.h")
	c.wantSpeedup(4, job{}, ".")
}

func TestProveBinaries(t *testing.T) {
	t.Parallel()
	c := checkedOut{t, files{"old": "#!/bin/sh\necho cost: 4; echo 10 req/s", "new": "#!/bin/sh\necho cost: 2; echo 30 req/s"}.write(t)}
	c.sh("chmod +x old new")
	c.wantSpeedup(2, job{}, "--base=old", "--fail-slower=0%", "./new")
	c.wantSpeedup(1, job{}, "--base=new", "./new")
	c.wantSpeedup(3, job{}, "--base=old", `--metric=(\d+) req/s`, "./new")
	o := c.prove(job{}, "--base=old", "./new")
	contains(t, o.stdout, "Better: ./new is 2.00 times as fast as old")
	contains(t, o.stderr, "there is no profile to say what changed")
}

func TestProveBenchmark(t *testing.T) {
	t.Parallel()
	c := committed(t, files{"go.mod": appMod, ".gitignore": "testdata\n", "engine/testdata/input": "", "engine/engine_test.go": `package engine
import ("os"; "testing")
func BenchmarkInfer(b *testing.B) {
	if _, err := os.Stat("testdata/input"); err == nil { println("\ncost: 30") }
}`})
	c.sh("sed -i s/30/10/ engine/engine_test.go")
	c.wantSpeedup(3, job{}, "./engine", "--", "-bench", "Infer", "-benchtime=1x")
}

func TestProveExplains(t *testing.T) {
	t.Parallel()
	const steps = `import ("context"; "runtime/trace"; "time")
		func pause() { time.Sleep(30 * time.Millisecond) }
		func init() {
			for range 10 {
				pause()
				trace.WithRegion(context.Background(), "kernel", func() { time.Sleep(time.Millisecond) })
			}
		}`
	c := committed(t, files{"go.mod": appMod, "main.go": costMain(steps, "44")})
	c.sh(`sed -i 's/44/22/; /^\s*pause()/d' main.go`)
	o := c.prove(job{}, ".")
	text := strings.Join(strings.Fields(o.stdout), " ")
	_, predicted, _ := strings.Cut(text, "What was predicted")
	predicted, changed, _ := strings.Cut(predicted, "What changed")
	contains(t, text, "Better: the working tree is 2.00 times as fast as commit")
	contains(t, predicted, "main.pause (main.go:5)")
	contains(t, changed, "main.pause", "better", "What to do next")
}

func TestProveSaysWhatToDo(t *testing.T) {
	t.Parallel()
	c := checkedOut{t, files{"go.mod": appMod, "main.go": costMain("", "1")}.write(t)}
	for _, step := range []struct{ script, args, want string }{
		{"", ".", "gonvtx prove --base ./old ./new"},
		{"git init -q", ".", "has no commit yet"},
		{"commit; touch gonvtx-app.json", ".", "as in --base HEAD~1"},
		{"", "--base=nowhere .", "neither a commit"},
		{"", "true", "--base must name the binary"},
		{"", "--fail-slower=5 .", "want a percentage"},
		{`echo 'package main; func init() { panic("oh") }' >new.go`, ".", "different statuses"},
		{"echo broken >new.go", ".", "the working tree: "},
		{"commit; rm new.go", ".", "does not build"},
	} {
		c.sh(step.script)
		ceiling := "GIT_CEILING_DIRECTORIES=" + filepath.Dir(c.dir)
		o := c.prove(job{status: 2, env: []string{ceiling}}, strings.Fields(step.args)...)
		contains(t, o.stderr, step.want)
		equal(t, "stdout", o.stdout, "")
	}
}

func TestProveInterrupted(t *testing.T) {
	t.Parallel()
	// The fifth run, which is in the third pair, hangs.
	const hangs = `import ("os"; "time")
		func init() {
			log, _ := os.OpenFile(os.Args[1], os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o666)
			log.WriteString("x")
			if info, _ := log.Stat(); info.Size() == 5 { time.Sleep(time.Hour) }
		}`
	c := committed(t, files{"go.mod": appMod, "main.go": costMain(hangs, "44")})
	c.sh("sed -i s/44/22/ main.go")
	log := filepath.Join(t.TempDir(), "runs")
	interrupt := func(p *os.Process) {
		// The builds come first, and can take long on a busy machine.
		for runs := []byte(nil); len(runs) < 5 && !isGone(fmt.Sprint(p.Pid)); runs, _ = os.ReadFile(log) {
			time.Sleep(10 * time.Millisecond)
		}
		check(t, p.Signal(os.Interrupt))
	}
	o := c.prove(job{started: interrupt, status: 130}, ".", "--", log)
	contains(t, o.stdout, "Too few runs to tell", "2 pairs", "stopped early")
}
