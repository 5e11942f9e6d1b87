package run

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gonvtx/gonvtx/internal/tool/nsys"
)

// nsys would put pipes between the program and its stdin, stdout and stderr,
// and print among its output. So those three pass through nsys as descriptors
// 3 to 5, and this script moves them back. It reports its pid on descriptor 6.
const shim = `echo $$ >&6; exec "$@" <&3 >&4 2>&5 3<&- 4>&- 5>&- 6>&-`

// If nsys leaves before the program ends, the exit status goes with it. This
// script then stays as the program's parent, and reports its own pid, which is
// the group's, and in the end the status. Signals to the group are not for it.
const keeper = `exec >/dev/null 2>&1; trap : HUP INT QUIT TERM USR1 USR2; echo $$ >&6; "$@"; s=$?; echo $s >&6; exit $s`

// An option is one flag of nsys profile.
type option struct{ long, short, value string }

// in returns the value that flags give the option, if they have it.
func (o option) in(flags []string) (value string, given bool) {
	for i, flag := range flags {
		if flag == o.long || flag == o.short && o.short != "" {
			value, given = strings.Join(flags[i+1:min(i+2, len(flags))], ""), true
		} else if rest, ok := strings.CutPrefix(flag, o.long+"="); ok {
			value, given = rest, true
		} else if rest, ok := strings.CutPrefix(flag, o.short); ok && o.short != "" {
			value, given = rest, true
		}
	}
	return value, given
}

func (o option) givenIn(flags []string) bool {
	_, given := o.in(flags)
	return given
}

var (
	// Sampling is off because it needs privileges, and makes reports much larger.
	defaults = []option{
		{"--trace", "-t", "cuda,nvtx"}, {"--sample", "-s", "none"}, {"--cpuctxsw", "", "none"}, {"--wait", "", "primary"},
	}
	durationOption   = option{"--duration", "-d", ""}
	killOption       = option{"--kill", "", "none"}
	startLaterOption = option{"--start-later", "-Y", "true"}
)

// CheckNsysFlags refuses the flags that gonvtx must set itself.
func CheckNsysFlags(flags []string, w Window) error {
	for _, o := range []option{{"--output", "-o", "use -o"}, {"--force-overwrite", "-f", "use --force"}, {"--session-new", "", "leave it out"}} {
		if o.givenIn(flags) {
			return fmt.Errorf("gonvtx sets nsys's %s itself; %s", o.long, o.value)
		}
	}
	for _, o := range []option{durationOption, startLaterOption, {"--delay", "-y", ""}, {"--capture-range", "-c", ""}} {
		if w != (Window{}) && o.givenIn(flags) {
			return fmt.Errorf("--delay and --duration start and stop nsys themselves; leave out nsys's %s", o.long)
		}
	}
	return nil
}

// nsysFlags returns the user's flags, after the defaults that they leave.
func (r *Run) nsysFlags() (flags []string) {
	options := slices.Clone(defaults)
	if durationOption.givenIn(r.NsysFlags) {
		options = append(options, killOption)
	}
	if r.Window.Delay > 0 {
		options = append(options, startLaterOption)
	}
	for _, o := range options {
		if !o.givenIn(r.NsysFlags) {
			flags = append(flags, o.long+"="+o.value)
		}
	}
	return append(flags, r.NsysFlags...)
}

func (r *Run) startUnderNsys(env []string) (*process, error) {
	session := fmt.Sprintf("gonvtx-%d-%d", os.Getpid(), time.Now().UnixNano())
	args := append([]string{"profile", "--output=" + literal(r.Report.path()), "--force-overwrite=true", "--session-new=" + session}, r.nsysFlags()...)
	kill, _ := killOption.in(args)
	kept := kill == killOption.value
	if kept {
		args = append(args, "/bin/sh", "-c", keeper, "sh")
	}
	news, newsIn, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	var log bytes.Buffer
	cmd := r.Nsys.Command(context.Background(), slices.Concat(args, []string{"/bin/sh", "-c", shim, "sh", r.Binary}, r.Args)...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = r.Dir, env, &log, &log
	cmd.ExtraFiles = []*os.File{r.Stdin, r.Stdout, r.Stderr, newsIn}
	err = cmd.Start()
	newsIn.Close()
	if err != nil {
		news.Close()
		return nil, err
	}

	var status int
	exited := make(chan struct{})
	go func() {
		status, err = waitFor(cmd)
		news.SetReadDeadline(time.Now().Add(time.Second)) // the helpers hold this open too
		close(exited)
	}()
	p := &process{
		gone: make(chan struct{}), toolLeft: make(chan struct{}),
		startCollecting: func() error { return r.steerNsys("start", session) },
		stopCollecting:  sync.OnceValue(func() error { return r.steerNsys("stop", session) }),
	}
	_, scanErr := fmt.Fscan(news, &p.group)
	if p.pid = p.group; kept && scanErr == nil {
		_, scanErr = fmt.Fscan(news, &p.pid)
	}
	if scanErr != nil {
		<-exited
		news.Close()
		return nil, fmt.Errorf("nsys did not start the program: %s", nsys.LastLines(log.Bytes(), 6))
	}
	go func() {
		waitUntilGone(p.group)
		close(p.gone)
	}()
	p.wait = func() (int, error) {
		defer news.Close()
		select {
		case <-exited:
		case <-p.gone:
			done := r.Console.Step("nsys is writing the report")
			<-exited
			done()
		}
		// With a delay, there is no report if the program ended first.
		if r.Window.Delay == 0 && len(r.Report.written(r.Report.path())) == 0 || bytes.Contains(log.Bytes(), []byte("Errors occurred")) {
			r.Console.Say("nsys says: %s", nsys.LastLines(log.Bytes(), 6))
		}
		if !within(2*pollPeriod, p.gone) {
			close(p.toolLeft)
			<-p.gone
		}
		if kept {
			news.SetReadDeadline(time.Now().Add(time.Second))
			if _, scanErr := fmt.Fscan(news, &status); scanErr != nil && isClosed(p.toolLeft) {
				status = killedStatus // nothing else ends the keeper before it has reported
			}
		}
		return status, err
	}
	return p, nil
}

// steerNsys runs nsys start or nsys stop. A stop writes the report, so it has no time limit.
func (r *Run) steerNsys(verb, session string) error {
	ctx := context.Background()
	if verb == "start" {
		var cancel func()
		ctx, cancel = context.WithTimeout(ctx, 2*time.Minute)
		defer cancel()
	}
	cmd := r.Nsys.Command(ctx, verb, "--session="+session)
	cmd.Dir = r.Dir
	if out, err := cmd.CombinedOutput(); cmd.ProcessState == nil || !cmd.ProcessState.Success() {
		return fmt.Errorf("nsys %s failed: %s", verb, cmp.Or(nsys.LastLines(out, 3), err.Error()))
	}
	return nil
}

const (
	pollPeriod   = 50 * time.Millisecond
	killedStatus = 128 + 9
)
