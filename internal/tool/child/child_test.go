//go:build linux

package child

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"
)

func shell(script string) *exec.Cmd { return exec.Command("sh", "-c", script) }

// The reaper and Wait race for each of these, and the status must survive either winner.
func TestStatusSurvivesTheReaper(t *testing.T) {
	_, stop := StandIn()
	defer stop()
	for range 20 {
		for script, want := range map[string]string{
			"exit 0": "0 <nil>", "exit 7": "7 exit status 7", "kill -TERM $$": "143 signal: terminated",
		} {
			p, err := Start(shell(script))
			if err != nil {
				t.Fatal(err)
			}
			if got := fmt.Sprint(p.Wait().Status, p.Wait().Err()); got != want {
				t.Fatalf("%s: got %q, want %q", script, got, want)
			}
		}
	}
}

func TestStandInReapsStrangers(t *testing.T) {
	_, stop := StandIn()
	defer stop()
	stranger := shell("true") // as an orphan is, it is a child that Start does not know
	if err := stranger.Start(); err != nil {
		t.Fatal(err)
	}
	for deadline := time.Now().Add(time.Minute); syscall.Kill(stranger.Process.Pid, 0) == nil; {
		if time.Now().After(deadline) {
			t.Fatal("got a zombie, want it reaped")
		}
		time.Sleep(time.Millisecond)
	}
}

func TestSignalsArePassedOn(t *testing.T) {
	signals, stop := StandIn()
	defer stop()
	const realTime = syscall.Signal(40)
	for _, sig := range []syscall.Signal{syscall.SIGTERM, syscall.SIGALRM, syscall.SIGCONT, syscall.SIGABRT, realTime} {
		ready, stdout, err := os.Pipe()
		if err != nil {
			t.Fatal(err)
		}
		cmd := shell(fmt.Sprintf("trap 'exit 9' %d; echo; while :; do sleep 0.01; done", sig))
		cmd.Stdout = stdout
		p, err := Start(cmd)
		if err != nil {
			t.Fatal(err)
		}
		bufio.NewReader(ready).ReadByte()
		syscall.Kill(os.Getpid(), sig)
		p.Signal(<-signals)
		if got := p.Wait().Status; got != 9 {
			t.Errorf("%v: got the status %d, want that of the program's handler", sig, got)
		}
		ready.Close()
		stdout.Close()
	}
}

func TestMeasureLeavesNoProcess(t *testing.T) {
	path := t.TempDir() + "/pid"
	exit, peak, err := Measure(t.Context(), shell("setsid sleep 600 & echo $! >"+path+"; exit 3"), 1<<30)
	if err != nil || exit.Status != 3 || exit.Took == 0 || peak == 0 {
		t.Fatalf("got %+v, a peak of %d and %v, want status 3 with a time and a peak", exit, peak, err)
	}
	pid, _ := os.ReadFile(path)
	if _, err := os.Stat("/proc/" + strings.TrimSpace(string(pid))); err == nil {
		t.Errorf("got the process %s still there, want it killed", pid)
	}
}

// A shell that runs "gonvtx prove > >(tee log)" leaves tee as a child of gonvtx.
func TestMeasureSparesEarlierChildren(t *testing.T) {
	earlier, err := Start(exec.Command("sleep", "600"))
	if err != nil {
		t.Fatal(err)
	}
	if _, _, err := Measure(t.Context(), shell("sleep 600 &"), 1<<40); err != nil {
		t.Fatal(err)
	}
	earlier.Signal(syscall.SIGTERM)
	if got := fmt.Sprint(earlier.Wait().Err()); got != "signal: terminated" {
		t.Errorf("the earlier child ended with %s, want it to live until SIGTERM", got)
	}
	if left := childrenOf(os.Getpid()); len(left) > 0 {
		t.Errorf("got the children %v, want the program's orphan killed", left)
	}
}
