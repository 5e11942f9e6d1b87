//go:build linux && cgo

package e2e

import (
	"archive/zip"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gonvtx/gonvtx/internal/testenv"
)

type files map[string]string

func (f files) write(t *testing.T) string {
	dir := filepath.Join(t.TempDir(), "my project")
	for name, content := range f {
		path := filepath.Join(dir, name)
		check(t, os.MkdirAll(filepath.Dir(path), 0o777))
		check(t, os.WriteFile(path, []byte(content), 0o666))
	}
	return dir
}

func snapshot(t *testing.T, dir string) files {
	f := files{}
	check(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			var content []byte
			content, err = os.ReadFile(filepath.Join(dir, path))
			f[path] = string(content)
		}
		return err
	}))
	return f
}

func wantUnchanged(t *testing.T, dir string, before files) {
	t.Helper()
	after := snapshot(t, dir)
	for name, content := range after {
		if was, ok := before[name]; !ok || content != was {
			t.Errorf("%s: got %.80q, want %.80q (it existed: %v)", name, content, was, ok)
		}
	}
	equal(t, "files in "+dir, len(after), len(before))
}

// buildIn runs gonvtx build, checks that it changed no file, and returns the binary.
func buildIn(t *testing.T, dir string, env []string, args ...string) (binary, stderr string) {
	t.Helper()
	before := snapshot(t, dir)
	binary = filepath.Join(t.TempDir(), "app")
	o := job{dir: dir, env: env, args: append([]string{command(t), "build", "-o", binary}, args...)}.run(t)
	wantUnchanged(t, dir, before)
	return binary, o.stderr
}

// wantHooked runs a binary, which must collect once and shut down.
func wantHooked(t *testing.T, b tool, status int, args ...string) *outcome {
	t.Helper()
	o := b.profile(t, job{args: args, env: []string{"GO_NVTX_CALLBACKS=gc"}, status: status})
	o.one("shutdown")
	above(t, "cycles", len(o.named("GC")), 0)
	return o
}

const (
	appMod   = "module example.com/app\ngo 1.26\n"
	appStart = "package main\nimport (\"fmt\"; \"runtime\")\n"
)

func appPrinting(imports, what string) string {
	return appStart + imports + "\nfunc main() { runtime.GC(); fmt.Println(" + what + ") }\n"
}

func TestBuildEndings(t *testing.T) {
	under(t, bothKinds(), func(t *testing.T, b tool) {
		binary, _ := buildIn(t, files{"go.mod": appMod, "main.go": appStart + `import ("log"; "os"; "time")
func main() {
	runtime.GC()
	switch os.Args[1] {
	case "exit": os.Exit(4)
	case "fatal": log.Fatal("planned")
	case "panic": panic(fmt.Sprint("planned"))
	case "goexit":
		go func() { time.Sleep(100 * time.Millisecond); runtime.GC(); runtime.GC(); os.Exit(0) }()
		runtime.Goexit()
	}
}`}.write(t), nil)
		for how, status := range map[string]int{"return": 0, "exit": 4, "fatal": 1} {
			wantHooked(t, b, status, binary, how)
		}
		contains(t, wantHooked(t, b, 2, binary, "panic").stderr, "panic: planned goroutine 1", "main.go:9")
		atLeast(t, "cycles with Goexit", len(wantHooked(t, b, 0, binary, "goexit").named("GC")), 3)
	})
}

func TestBuildLayouts(t *testing.T) {
	t.Parallel()
	dep := files{"dep/go.mod": "module example.com/dep\ngo 1.20\n", "dep/dep.go": "package dep\nconst Says = \"original\"\n"}
	with := func(a, b files) files { a = maps.Clone(a); maps.Copy(a, b); return a }
	usesDep := appPrinting(`import "example.com/dep"`, "dep.Says")
	usesUs := appPrinting(`import "github.com/gonvtx/gonvtx/nvtx"`, `nvtx.IsActive()`)
	requiresUs := fmt.Sprintf("require github.com/gonvtx/gonvtx v0.0.0\nreplace github.com/gonvtx/gonvtx => %q\n", testenv.Root())
	for name, c := range map[string]struct {
		files           files
		prepare         []string // go commands
		after           files    // written after those
		env, args       []string
		prints, warning string
	}{
		"flags": {
			files: files{"go.mod": appMod, "main.go": appPrinting("", "version, tagged"), "tag.go": "//go:build special\npackage main\nvar version, tagged = \"\", true"},
			args:  []string{"-tags", "special", "-ldflags", "-s -X 'main.version=v 1'", "."}, prints: "v 1 true",
		},
		"GOFLAGS": {
			files: files{"go.mod": appMod, "main.go": appPrinting("var version string", "version")},
			env:   []string{"GOFLAGS=-mod=mod '-ldflags=-X main.version=v2' -buildvcs=false"}, prints: "v2",
		},
		"overlay and modfile": {
			files: with(dep, files{
				"go.mod": appMod, "alt.mod": appMod + "require example.com/dep v0.0.0\nreplace example.com/dep => ./dep\n",
				"main.go": "package main\nfunc main() {}", "other.txt": usesDep, "overlay.json": `{"Replace": {"main.go": "other.txt"}}`,
			}),
			args: []string{"-overlay=overlay.json", "-modfile=alt.mod"}, prints: "original",
		},
		"old language version": {
			// In Go 1.20, closures share a loop's variable and panic(nil) recovers as nil.
			files: files{"go.mod": "module example.com/app\ngo 1.20\n", "main.go": appPrinting(`func old() (n int, isNil bool) {
				defer func() { isNil = recover() == nil }()
				var first *int
				for i := 0; i < 3; i++ { if first == nil { first = &i } }
				n = *first
				panic(nil)
			}`, "old()")},
			prints: "3 true",
		},
		"workspace": {
			files: with(dep, files{"go.work": "go 1.26\nuse ./app\nreplace example.com/dep => ./dep\n", "app/go.mod": appMod + "require example.com/dep v0.0.0\n", "app/main.go": usesDep}),
			args:  []string{"./app"}, prints: "original",
		},
		"vendored and patched": {
			files:   with(dep, files{"go.mod": appMod + "require example.com/dep v1.0.0\nreplace example.com/dep => ./dep\n", "main.go": usesDep}),
			prepare: []string{"mod vendor"}, after: files{"vendor/example.com/dep/dep.go": "package dep\nconst Says = \"patched\"\n"}, prints: "patched",
		},
		"vendored workspace": {
			files:   with(dep, files{"go.work": "go 1.26\nuse ./app\n", "app/go.mod": appMod + "require example.com/dep v1.0.0\nreplace example.com/dep => ../dep\n", "app/main.go": usesDep}),
			prepare: []string{"work vendor"}, after: files{"vendor/example.com/dep/dep.go": "package dep\nconst Says = \"patched\"\n"}, args: []string{"./app"}, prints: "patched",
		},
		"imports gonvtx": {files: files{"go.mod": appMod + requiresUs, "main.go": usesUs}, prepare: []string{"mod tidy"}, prints: "true"},
		"vendors gonvtx": {files: files{"go.mod": appMod + requiresUs, "main.go": usesUs}, prepare: []string{"mod tidy", "mod vendor"}, prints: "true", warning: "does not use your vendored copy"},
		"older dependency": {
			files:   files{"go.mod": appMod + "require golang.org/x/sys v0.13.0\n", "main.go": appPrinting(`import "golang.org/x/sys/unix"`, "unix.Getpid() > 0")},
			prepare: []string{"mod tidy"}, prints: "true", warning: "raised golang.org/x/sys from v0.13.0 to",
		},
		"older dependency of the command alone": {
			files:   files{"go.mod": appMod + "require golang.org/x/mod v0.14.0\n", "main.go": appPrinting(`import "golang.org/x/mod/semver"`, `semver.Major("v1.2")`)},
			prepare: []string{"mod tidy"}, prints: "v1",
		},
		"trimmed paths, build constraint and byte order mark": {
			files: files{"go.mod": appMod, "main.go": "\ufeff//go:build go1.21\n\n" + appPrinting(`func at() (string, int) { _, file, line, _ := runtime.Caller(1); return file, line }`, "at()")},
			args:  []string{"-trimpath"}, prints: "example.com/app/main.go 6",
		},
		"package after --":        {files: files{"go.mod": appMod, "a/main.go": appPrinting("", `"a"`)}, args: []string{"-v=false", "--", "./a"}, prints: "a"},
		"file with no module":     {files: files{"one.go": appPrinting("", `"alone"`)}, args: []string{"one.go"}, prints: "alone"},
		"another module's folder": {files: files{"sub/go.mod": appMod, "sub/main.go": appPrinting("", `"sub"`)}, args: []string{"sub"}, prints: "sub"},
		"no cgo":                  {files: files{"go.mod": appMod, "main.go": appPrinting("", `"pure"`)}, env: []string{"CGO_ENABLED=0"}, prints: "pure"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := c.files.write(t)
			for _, args := range c.prepare {
				testenv.Run(t, dir, "go", strings.Fields(args)...)
			}
			for path, content := range c.after {
				check(t, os.WriteFile(filepath.Join(dir, path), []byte(content), 0o666))
			}
			binary, stderr := buildIn(t, dir, c.env, c.args...)
			contains(t, stderr, c.warning)
			if c.warning == "" {
				equal(t, "messages", stderr, "")
			}
			equal(t, "output", wantHooked(t, tool{}, 0, binary).stdout, c.prints+"\n")
		})
	}
}

func TestBuildPackageOfDependency(t *testing.T) {
	t.Parallel()
	binary := filepath.Join(t.TempDir(), "app")
	job{dir: testenv.Root(), args: []string{command(t), "build", "-o", binary, "github.com/felixge/fgprof/example"}}.run(t)
	contains(t, testenv.Run(t, "", "go", "version", "-m", binary), "github.com/gonvtx/gonvtx")
}

func TestBuildErrors(t *testing.T) {
	t.Parallel()
	dir := files{"go.mod": appMod, "lib/lib.go": "package lib", "cmd/bad/main.go": "package main\nfunc main() { undefined() }"}.write(t)
	for args, want := range map[string]string{"./lib": "name a main package", "./...": "name one main package", "./none": "not found", "./cmd/bad": "cmd/bad/main.go:2", "-tags": "needs a value"} {
		contains(t, job{dir: dir, args: []string{command(t), "build", args}, status: 2}.run(t).stderr, want)
	}
}

// Coverage is what go build would give, and the hooks still run on a panic.
func TestBuildCover(t *testing.T) {
	t.Parallel()
	dir := files{"go.mod": appMod, "main.go": appStart + `import "os"
func main() {
	runtime.GC()
	if len(os.Args) > 1 { panic(fmt.Sprint("planned")) }
}`}.write(t)
	coverage := func(binary string) string {
		data := t.TempDir()
		job{args: []string{binary}, env: []string{"GOCOVERDIR=" + data}}.run(t)
		metadata, _ := filepath.Glob(filepath.Join(data, "covmeta.*"))
		equal(t, "files of coverage metadata", len(metadata), 1)
		return filepath.Base(metadata[0]) // a hash of every block that is counted
	}
	plain := filepath.Join(t.TempDir(), "plain")
	testenv.Run(t, dir, "go", "build", "-cover", "-o", plain)
	hooked, _ := buildIn(t, dir, nil, "-cover")
	equal(t, "what is covered", coverage(hooked), coverage(plain))
	wantHooked(t, tool{}, 2, hooked, "panic")
}

// proxyOf returns the URL of a module proxy that has one version of one module.
func proxyOf(t *testing.T, module, version string, source files) string {
	var archive strings.Builder
	w := zip.NewWriter(&archive)
	for path, content := range source {
		entry, err := w.Create(module + "@" + version + "/" + path)
		check(t, err)
		entry.Write([]byte(content))
	}
	check(t, w.Close())
	at := module + "/@v/"
	dir := files{at + "list": version, at + version + ".info": `{"Version":"` + version + `"}`, at + version + ".mod": source["go.mod"], at + version + ".zip": archive.String()}.write(t)
	return "file://" + strings.ReplaceAll(dir, " ", "%20")
}

// localProxy is a GOPROXY that tries what this machine has downloaded first.
func localProxy(t *testing.T) string {
	return "file://" + goEnv(t, "GOMODCACHE") + "/cache/download," + goEnv(t, "GOPROXY")
}

func goEnv(t *testing.T, name string) string {
	return strings.TrimSpace(testenv.Run(t, "", "go", "env", name))
}

// As with go run, the working folder's module plays no part, and the package keeps its own GODEBUG defaults.
func TestProfileVersion(t *testing.T) {
	t.Parallel()
	const module = "example.com/tool/v2"
	proxy := proxyOf(t, module, "v2.1.0", files{"go.mod": "module " + module + "\ngo 1.20\n", "main.go": appPrinting(`func old() (isNil bool) {
		defer func() { isNil = recover() == nil }()
		panic(nil)
	}`, "old()")})
	env := []string{
		"GOPROXY=" + proxy + "," + localProxy(t), "GOSUMDB=off", "GOMODCACHE=" + t.TempDir(), "GOFLAGS=-modcacherw -trimpath -mod=vendor",
		"XDG_CACHE_HOME=" + t.TempDir(), "GOCACHE=" + goEnv(t, "GOCACHE"),
	}
	dir := files{"go.mod": "not a module"}.write(t)
	o := job{dir: dir, env: env, args: []string{command(t), "profile", "--recorder", module + "@latest"}}.run(t)
	equal(t, "output", o.stdout, "true\n")
	wantWhole(t, filepath.Join(dir, "gonvtx-tool.json"), 1)
	env = append(env, "GOPROXY="+proxy)
	contains(t, job{dir: dir, env: env, args: []string{command(t), "profile", "--recorder", module + "@v2.9.9"}, status: 2}.run(t).stderr, "v2.9.9")
	equal(t, "files", len(snapshot(t, dir)), 2)
}

// TestInstalled installs the command as users would, and deletes its source.
func TestInstalled(t *testing.T) {
	t.Parallel()
	const module, version = "github.com/gonvtx/gonvtx", "v0.1.0"
	source := files{}
	check(t, fs.WalkDir(os.DirFS(testenv.Root()), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && (path == ".git" || path == "build" || entry.Name() == "testdata") {
			return fs.SkipDir
		} else if err != nil || !entry.Type().IsRegular() {
			return err
		}
		// In a worktree, .git is a file. A copy would send the commit below to the real repository.
		if path == ".git" {
			return nil
		}
		content, err := os.ReadFile(filepath.Join(testenv.Root(), path))
		source[path] = string(content)
		return err
	}))
	downloads := localProxy(t)
	// Each install starts with an empty module cache. With one path for both, the second compiles nothing.
	cache := filepath.Join(t.TempDir(), "modules")
	for name, publish := range map[string]func(*testing.T) (env []string){
		"zip": func(t *testing.T) []string {
			return []string{"GOPROXY=" + proxyOf(t, module, version, source) + "," + downloads}
		},
		"git": func(t *testing.T) []string {
			git, repo := testenv.Program(t, "git"), source.write(t)
			for _, args := range []string{"init -q", "add .", "-c user.name=test -c user.email=test@example.com commit -qm test", "tag " + version} {
				testenv.Run(t, repo, git, strings.Fields(args)...)
			}
			return []string{
				"GOPROXY=" + downloads, "GONOPROXY=" + module, "GIT_ALLOW_PROTOCOL=file", "GIT_CONFIG_COUNT=1",
				"GIT_CONFIG_KEY_0=url.file://" + repo + ".insteadOf", "GIT_CONFIG_VALUE_0=https://" + module,
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			bin := t.TempDir()
			env := append(publish(t), "GOBIN="+bin, "GOMODCACHE="+cache, "GOSUMDB=off", "GOFLAGS=-modcacherw")
			job{args: []string{"go", "install", module + "/cmd/gonvtx@" + version}, env: env}.run(t)
			check(t, os.RemoveAll(cache))

			installed := filepath.Join(bin, "gonvtx")
			contains(t, job{args: []string{installed, "--version"}}.run(t).stdout, "gonvtx "+version)
			dir := files{"go.mod": appMod, "main.go": appPrinting("", `"hello"`)}.write(t)
			o := job{dir: dir, args: []string{installed, "profile", "--recorder", "-o", "run", "."}}.run(t)
			equal(t, "output", o.stdout, "hello\n")
			equal(t, "complete", stalls(t, 0, filepath.Join(dir, "run.json")).Complete, true)
		})
	}
}
