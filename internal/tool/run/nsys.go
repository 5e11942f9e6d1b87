package run

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/gonvtx/gonvtx/internal/tool/nsys"
)

// nsys would put pipes between the program and its stdin, stdout and stderr,
// and print among its output. So those three pass through nsys as descriptors
// 3 to 5, and this script moves them back. It reports its pid on descriptor 6.
const shim = `echo $$ >&6; exec "$@" <&3 >&4 2>&5 3<&- 4>&- 5>&- 6>&-`

// An option is one flag of nsys profile.
type option struct{ long, short, value string }

func (o option) givenIn(flags []string) bool {
	return slices.ContainsFunc(flags, func(flag string) bool {
		return flag == o.long || strings.HasPrefix(flag, o.long+"=") || o.short != "" && strings.HasPrefix(flag, o.short)
	})
}

// Sampling is off because it needs privileges, and makes reports much larger.
var defaults = []option{
	{"--trace", "-t", "cuda,nvtx"}, {"--sample", "-s", "none"}, {"--cpuctxsw", "", "none"}, {"--wait", "", "primary"},
}

// checkNsysFlags refuses the flags that gonvtx must set itself.
func checkNsysFlags(flags []string) error {
	for _, o := range []option{{"--output", "-o", "use -o"}, {"--force-overwrite", "-f", "use --force"}, {"--session-new", "", "leave it out"}} {
		if o.givenIn(flags) {
			return fmt.Errorf("gonvtx sets nsys's %s itself; %s", o.long, o.value)
		}
	}
	return nil
}

func (r *Run) startUnderNsys(env []string) (*process, error) {
	session := fmt.Sprintf("gonvtx-%d-%d", os.Getpid(), time.Now().UnixNano())
	args := []string{"profile", "--output=" + literal(r.report), "--force-overwrite=true", "--session-new=" + session}
	for _, o := range defaults {
		if !o.givenIn(r.NsysFlags) {
			args = append(args, o.long+"="+o.value)
		}
	}
	pids, pidsIn, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer pids.Close()
	var log bytes.Buffer
	cmd := exec.Command(r.Nsys.Path, slices.Concat(args, r.NsysFlags, []string{"/bin/sh", "-c", shim, "sh", r.Binary}, r.Args)...)
	cmd.Env, cmd.Stdout, cmd.Stderr = env, &log, &log
	cmd.ExtraFiles = []*os.File{r.Stdin, r.Stdout, r.Stderr, pidsIn}
	cmd.WaitDelay = 200 * time.Millisecond // its helpers outlive it, and hold its output open
	detach(cmd)
	err = cmd.Start()
	pidsIn.Close()
	if err != nil {
		return nil, err
	}

	var status int
	exited := make(chan struct{})
	go func() {
		status, err = waitFor(cmd)
		close(exited)
		pids.SetReadDeadline(time.Now().Add(time.Second))
	}()
	p := &process{stopCapture: func() { exec.Command(r.Nsys.Path, "stop", "--session="+session).Run() }}
	if _, scanErr := fmt.Fscan(pids, &p.pid); scanErr != nil {
		<-exited
		return nil, fmt.Errorf("nsys did not start the program: %s", nsys.LastLines(log.Bytes(), 6))
	}
	p.wait = func() (int, error) {
		waitUntilGone(p.pid)
		done := r.Console.Step("nsys is writing the report")
		<-exited
		done()
		if len(r.Reports()) == 0 || bytes.Contains(log.Bytes(), []byte("Errors occurred")) {
			r.Console.Say("nsys says: %s", nsys.LastLines(log.Bytes(), 6))
		}
		return status, err
	}
	return p, nil
}
