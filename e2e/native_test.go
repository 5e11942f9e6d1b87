//go:build linux && cgo && amd64

package e2e

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	reader "github.com/gonvtx/gonvtx/internal/analysis/load"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
)

// nativeJob plays a scenario of testdata/native, with two copies of its library in dir.
func nativeJob(t *testing.T, dir string, args ...string) job {
	library, err := os.ReadFile(built(t, "nativelib.so", "g++", "-shared", "-fPIC", "-O2", "-s", "-fomit-frame-pointer",
		"-fno-gnu-unique", "-Wl,-Bsymbolic", "testdata/nativelib.cc"))
	check(t, err)
	first, second := filepath.Join(dir, "libdemo.so.1"), filepath.Join(dir, "libother.so")
	check(t, os.WriteFile(first, library, 0o777))
	check(t, os.WriteFile(second, library, 0o777))
	args = append([]string{built(t, "native", "go", "build", "./testdata/native")}, args...)
	return job{dir: dir, args: args, env: []string{"LIBRARY=" + first, "OTHER_LIBRARY=" + second}}
}

// nativeTimes holds the time of each kind of sample, such as "waits in futex for a lock: inner < outer".
type nativeTimes map[string]time.Duration

func (b tool) readNative(t *testing.T, path string) (times nativeTimes, limit string) {
	if !b.isRecorder() {
		export := filepath.Join(t.TempDir(), "run.sqlite")
		check(t, b.nsys.Export(t.Context(), path, export))
		path = export
	}
	report, err := reader.File(t.Context(), path, reader.Options{})
	check(t, err)
	defer report.Store.Close()
	times = nativeTimes{}
	for _, p := range report.Processes {
		limit += p.NativeLimit
		for s := range p.NativeSamples.All {
			stack, state := p.Stacks[s.Stack], "runs"
			if s.WaitsIn != 0 {
				state = "waits in " + report.Names[s.WaitsIn]
			}
			if stack.TakesCLock() {
				state += " for a lock"
			}
			if site := stack.NativeSite(); site >= 0 {
				state += " at " + stack[site].String()
			}
			var names []string
			for _, f := range stack {
				names = append(names, f.Function)
			}
			times[state+": "+strings.Join(names, " < ")] += time.Duration(s.Weight)
		}
	}
	return times, limit
}

func (times nativeTimes) want(t *testing.T, pattern string, least, most time.Duration) {
	t.Helper()
	var sum time.Duration
	for kind, time := range times {
		if regexp.MustCompile(pattern).MatchString(kind) {
			sum += time
		}
	}
	if sum < least || sum > most {
		t.Errorf("got %v of %q, want %v to %v, among\n%s", sum, pattern, least, most, strings.ReplaceAll(fmt.Sprint(times), "s ", "s\n"))
	}
}

// Each place takes 300 ms. A loaded machine can start a timer late, and draw out a wait.
const (
	leastOfPlace, mostRunning, mostWaiting = 100 * time.Millisecond, 320 * time.Millisecond, time.Minute

	sessionStack = `demo::open_session < demo::connect < connect_to_driver < call$`
	inSleep      = `^waits in clock_nanosleep at demo::open_session \(libdemo.so.1\): .*usleep < ` + sessionStack
)

func TestCSamplesSayWhereAndHow(t *testing.T) {
	under(t, exactTools(), func(t *testing.T, b tool) {
		dir := t.TempDir()
		j := nativeJob(t, dir, "places")
		j.env = append(j.env, allCallbacks...)
		o := b.profile(t, j)
		o.wantWarnings()
		check(t, os.RemoveAll(dir)) // as on another machine
		times, limit := b.readNative(t, o.report)
		equal(t, "limit", limit, "")
		const spin = `\(libdemo.so.1\): .*libdemo.so.1\+0x[0-9a-f]+ < `
		times.want(t, `^runs at demo::Model::decode `+spin+`demo::Model::decode < decode < call$`, leastOfPlace, mostRunning)
		times.want(t, `^runs at demo::work `+spin+`demo::work < `, leastOfPlace, mostRunning)
		times.want(t, inSleep, leastOfPlace, mostWaiting)
		times.want(t, `^waits in futex for a lock at demo::open_session .*`+sessionStack, leastOfPlace, mostWaiting)
		times.want(t, `^waits in futex at work_on_a_thread `, leastOfPlace, mostWaiting)
		times.want(t, `gonvtx_`, 0, 0)
	})
}

func TestReportNamesTheCFunctionThatWaits(t *testing.T) {
	t.Parallel()
	j := nativeJob(t, t.TempDir(), "sessions")
	j.env = append(j.env, allCallbacks...)
	f := analyzed(t, tool{}.profile(t, j).report)
	contains(t, f.Verdict.String(), "main.call", "demo::open_session (libdemo.so.1), waiting")
	inC := f.Profile.Of(profile.Own).InC()
	above(t, "the time spent waiting for the lock", inC.Where((*profile.Sample).WaitsForCLock).Time(), inC.Time()/2)
	below(t, "the time spent running", inC.Sum().CPU, inC.Time()/10)
}

func TestCSamplesHarmNothing(t *testing.T) {
	under(t, bothKinds(), func(t *testing.T, b tool) {
		length := "300ms"
		if *long {
			length = "30s"
		}
		j := nativeJob(t, t.TempDir(), "stress", length)
		j.env = append(append(j.env, allCallbacks...), "GODEBUG=asyncpreemptoff=1") // Go's own signal can cut a call short
		o := b.profile(t, j)
		o.wantWarnings()
		o.wantFacts(map[string]int64{"cut_short": 0, "ticks": 0, "timers": 0})
		times, _ := b.readNative(t, o.report)
		times.want(t, `^runs.*(dlopen|dlclose|__cxa_throw) < .* < stress < call$`, time.Millisecond, time.Hour)
	})
}

func TestCSamplesLeaveATakenSignalAlone(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	nativeJob(t, dir, "handler").run(t).wantFacts(map[string]int64{"ticks": 0})
	times, limit := tool{}.readNative(t, filepath.Join(dir, "run.json"))
	contains(t, limit, "signal 53")
	times.want(t, `^runs: $`, leastOfPlace, mostWaiting)
	times.want(t, `^runs at`, 0, 0)
	times.want(t, inSleep, leastOfPlace, mostWaiting)
}

func TestCSamplesSayWhyTheyHaveNoTicks(t *testing.T) {
	t.Parallel()
	for want, starter := range map[string][]string{
		"signal 53": {"env", "--block-signal=53"}, "before Linux 5.9": {"setarch", "--uname-2.6"},
	} {
		j := nativeJob(t, t.TempDir(), "annotate")
		j.args = append(starter, j.args...)
		j.env = append(append(j.env, allCallbacks...), "LIBRARY="+neighbourLibrary(t))
		_, limit := tool{}.readNative(t, tool{}.profile(t, j).report)
		contains(t, limit, want)
	}
}

func TestCSamplesCanBeSwitchedOff(t *testing.T) {
	t.Parallel()
	j := nativeJob(t, t.TempDir(), "places")
	j.env = append(append(j.env, allCallbacks...), "GO_NVTX_SAMPLES=off")
	times, _ := tool{}.readNative(t, tool{}.profile(t, j).report)
	equal(t, "kinds of samples", len(times), 0)
}

func TestRecorderSeesTheRangesOfCAsNsysDoes(t *testing.T) {
	under(t, bothKinds(), func(t *testing.T, b tool) {
		j := nativeJob(t, t.TempDir(), "annotate")
		j.env = append(j.env, "LIBRARY="+neighbourLibrary(t), "LC_ALL=C.UTF-8")
		o := b.profile(t, j)
		o.wantWarnings()
		events := slices.DeleteFunc(slices.Clone(o.events), func(e event) bool { return e.domain == "Go" })
		names := func() string {
			var all []string
			for _, e := range events {
				all = append(all, e.domain+"/"+strings.Fields(e.message)[0])
			}
			return strings.Join(all, " ")
		}
		equal(t, "the order of starts", names(), "/started /outer library/registered /wide /event library/event")
		slices.SortStableFunc(events, func(a, b event) int { return cmp.Compare(a.end, b.end) })
		equal(t, "the order of ends", names(), "/started library/registered /event /wide /outer library/event")
		if b.isRecorder() {
			o.wantCount("wide é漢😀", 1)
			o.wantFacts(map[string]int64{"tool_variable": 0})
		}
	})
}

// The buffers for C code could take so much of such a limit that Go could not start a thread.
func TestCSamplesGiveWayToAUlimit(t *testing.T) {
	t.Parallel()
	j := nativeJob(t, t.TempDir(), "sessions")
	j.args = append([]string{"/bin/sh", "-c", `ulimit -d 250000; exec "$0" "$@"`}, j.args...)
	j.env = slices.Concat(j.env, allCallbacks, []string{"GOMAXPROCS=2"})
	times, limit := tool{}.readNative(t, tool{}.profile(t, j).report)
	contains(t, limit, "ulimit -d or ulimit -v leaves too little room")
	equal(t, "kinds of samples", len(times), 0)
}
