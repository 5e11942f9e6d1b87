//go:build linux && cgo

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/gonvtx/gonvtx/internal/testenv"
)

// onlyNsys returns an environment whose one nsys is the script bin/nsys among the files.
func onlyNsys(t *testing.T, scripts files) []string {
	dir := scripts.write(t)
	for name := range scripts {
		check(t, os.Chmod(filepath.Join(dir, name), 0o777))
	}
	return append(withoutNsys(t), "PATH="+filepath.Join(dir, "bin")+":"+os.Getenv("PATH"))
}

func TestBrokenNsysLeavesTheRecorder(t *testing.T) {
	t.Parallel()
	const refusing = "#!/bin/sh\n[ $1 = --version ] && echo NVIDIA Nsight Systems version 2030.1.1 && exit\n" +
		"echo not here; exit 1\n"
	const noLibrary = "#!/bin/sh\necho libdw.so.1 not found; exit 127\n"
	for _, c := range []struct {
		scripts files
		flags   []string
		says    string
	}{
		{files{"bin/nsys": "#!/bin/sh\necho wrong machine; exit 1\n"}, nil, `--version gave "wrong machine"`},
		{files{"bin/nsys": refusing, "host/QdstrmImporter": noLibrary}, nil, "does not start: libdw.so.1 not found"},
		{files{"bin/nsys": refusing}, nil, "recorder: nsys did not start the program: not here"},
		{files{"bin/nsys": refusing}, []string{"--count=2"}, "going on with the built-in recorder"},
	} {
		dir := t.TempDir()
		args := slices.Concat([]string{command(t), "profile", "-o", "run"}, c.flags, []string{example(t, "annotate")})
		o := job{dir: dir, args: args, env: onlyNsys(t, c.scripts)}.run(t)
		contains(t, o.stderr, "built-in recorder", c.says)
		reports, _ := filepath.Glob(filepath.Join(dir, "run*"))
		equal(t, "files left", len(reports), 1)
		if c.flags == nil {
			equal(t, "complete", stalls(t, 0, filepath.Join(dir, "run.json")).Complete, true)
		}
	}
	// Whoever names an nsys wants no other tool.
	args := []string{command(t), "profile", "--nsys=nsys", example(t, "annotate")}
	o := job{args: args, env: onlyNsys(t, files{"bin/nsys": refusing}), status: 2}.run(t)
	contains(t, o.stderr, "nsys did not start the program: not here")
}

// stumblingNsys returns an nsys that gives up on its first profile, and is the real one after that.
func stumblingNsys(t *testing.T) string {
	const script = `#!/bin/sh
if [ "$1" = profile ] && mkdir "$0.stumbled" 2>/dev/null; then
	echo End of file >&2
	exit 1
fi
exec '%s' "$@"
`
	path := filepath.Join(t.TempDir(), "nsys")
	check(t, os.WriteFile(path, fmt.Appendf(nil, script, testenv.Newest(t).Path), 0o777))
	return path
}

func TestNsysIsStartedAgain(t *testing.T) {
	t.Parallel()
	t.Run("profile", func(t *testing.T) {
		dir := t.TempDir()
		args := []string{command(t), "profile", "--nsys", stumblingNsys(t), "-o", "run", example(t, "annotate")}
		job{dir: dir, args: args}.run(t)
		equal(t, "complete", stalls(t, 0, filepath.Join(dir, "run.nsys-rep")).Complete, true)
	})
	t.Run("doctor", func(t *testing.T) {
		o := job{args: []string{command(t), "doctor", "--nsys", stumblingNsys(t)}}.run(t)
		contains(t, o.stdout, "saved at exit")
	})
}

// Whether nsys starts in such a namespace depends on the machine. There is a report either way.
func TestProfileInAPIDNamespace(t *testing.T) {
	t.Parallel()
	testenv.Newest(t)
	unshare := []string{"unshare", "--pid", "--fork"}
	if exec.Command(unshare[0], append(unshare[1:], "true")...).Run() != nil {
		t.Skip("this user may not make a PID namespace")
	}
	o := job{args: append(unshare, command(t), "profile", "-o", "run", example(t, "annotate"))}.run(t)
	contains(t, o.stderr, "wrote run.")
}

// nsysWithoutImporter writes raw captures, since nsys looks for its importer beside its own folder.
func nsysWithoutImporter(t *testing.T) string {
	installed := testenv.Newest(t).Path
	host := filepath.Join(t.TempDir(), "nsight-compute-without-importer", "host")
	check(t, os.MkdirAll(host, 0o777))
	if exec.Command("cp", "-al", filepath.Dir(installed), host).Run() != nil {
		testenv.Run(t, "", "cp", "-af", filepath.Dir(installed), host) // links cannot cross file systems
	}
	return filepath.Join(host, filepath.Base(filepath.Dir(installed)), "nsys")
}

// To gonvtx, this is an nsys whose importer has failed once.
func TestRawCaptureIsImportedAgain(t *testing.T) {
	t.Parallel()
	importers, _ := filepath.Glob(filepath.Join(filepath.Dir(testenv.Newest(t).Path), "..", "*", "QdstrmImporter"))
	const script = "#!/bin/sh\nexec '%s' \"$@\"\n"
	dir, env := t.TempDir(), onlyNsys(t, files{
		"bin/nsys": fmt.Sprintf(script, nsysWithoutImporter(t)), "host/QdstrmImporter": fmt.Sprintf(script, importers[0]),
	})
	job{dir: dir, env: env, args: []string{command(t), "profile", "-o", "run", stepper(t), "--", "3"}}.run(t)
	wantWhole(t, filepath.Join(dir, "run.nsys-rep"), 3)
	equal(t, "files", len(snapshot(t, dir)), 1)
}

func TestStallsTakesARawCapture(t *testing.T) {
	t.Parallel()
	crippled, dir := nsysWithoutImporter(t), t.TempDir()
	flags := []string{"profile", "--trace=nvtx", "--sample=none", "--cpuctxsw=none", "--output=run"}
	args := slices.Concat([]string{crippled}, flags, []string{example(t, "annotate")})
	job{dir: dir, args: args, env: allCallbacks}.run(t)

	raw := filepath.Join(dir, "run.qdstrm")
	o := job{args: []string{command(t), "stalls", "--nsys", crippled, raw}, status: 2}.run(t)
	contains(t, o.stderr, "is a raw capture of nsys 2026.1", "QdstrmImporter", "is missing")
	found := stalls(t, 0, "--between=batch", raw)
	equal(t, "source", found.Source, "trace")
	equal(t, "complete", found.Complete, true)
	equal(t, "files", len(snapshot(t, dir)), 1)
}

func TestBinaryWithoutHooksIsTold(t *testing.T) {
	t.Parallel()
	plain := built(t, "plain-echo", "go", "build", "./testdata/echo")
	o := job{args: []string{command(t), "profile", "--recorder", plain}, status: -1}.run(t)
	contains(t, o.stderr, "it has no gonvtx hooks, so nothing in it can record", `Build it with "gonvtx build"`)
}

func TestDoctorTriesCUPTI(t *testing.T) {
	t.Parallel()
	doctor := func(env ...string) string {
		args := []string{command(t), "doctor", "--nsys=/none"}
		return job{args: args, env: withFakeCUDA(t, append(env, "PATH=/none")...)}.run(t).stdout
	}
	contains(t, doctor(), "ok CUPTI "+filepath.Join(fakeCUDA(t), "libcupti.so.13")+", for CUDA 13.0")
	contains(t, doctor("GO_NVTX_GPU=/none/libcupti.so.13"), "!! CUPTI", "load CUPTI: /none/", "nvidia-cuda-cupti")
}
