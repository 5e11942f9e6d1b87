package run

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/gonvtx/gonvtx/internal/tool/child"
	"github.com/gonvtx/gonvtx/internal/tool/nsys"
)

// nsys would put pipes between the program and its stdin, stdout and stderr,
// and print among its output. So those three pass through nsys as descriptors
// 3 to 5, and this script moves them back. It reports its pid on descriptor 6.
// If nobody reads that any more, the run was given up, and the program must not start late.
const shim = `echo $$ >&6 && exec "$@" <&3 >&4 2>&5 3<&- 4>&- 5>&- 6>&-`

// If nsys leaves before the program ends, the exit status goes with it. This
// script then stays as the program's parent, and reports its own pid, which is
// the group's, and in the end the status. Signals to the group are not for it.
const keeper = `exec >/dev/null 2>&1; trap : HUP INT QUIT TERM USR1 USR2; echo $$ >&6; "$@"; s=$?; echo $s >&6; exit $s`

// LaunchCommand is the hidden command that must call Launch. The shim starts it in the program's place.
const LaunchCommand = "launch-under-nsys"

// Launch replaces this process with a program. The program's environment
// comes on descriptor 7, so that nsys never sees it and the report cannot hold it.
func Launch(args []string) error {
	source := os.NewFile(7, "the program's environment")
	var env []string
	if err := gob.NewDecoder(source).Decode(&env); err != nil || len(args) == 0 {
		return errors.New(LaunchCommand + " is for gonvtx profile to run")
	}
	source.Close()
	return fmt.Errorf("cannot run %s: %w", args[0], syscall.Exec(args[0], args, nsys.AddTo(env)))
}

// ErrNsysRefused says that nsys gave up before the program began, as it does
// in a PID namespace that has no /proc of its own. The program can still be run.
var ErrNsysRefused = errors.New("nsys did not start the program")

func (r *Run) startUnderNsys(env []string) (*process, error) {
	for try := 1; ; try++ {
		p, err := r.tryNsys(env)
		if try == nsys.StartTries || !errors.Is(err, ErrNsysRefused) {
			return p, err
		}
	}
}

func (r *Run) tryNsys(env []string) (*process, error) {
	session := fmt.Sprintf("gonvtx-%d-%d", os.Getpid(), time.Now().UnixNano())
	args := append([]string{"profile", "--output=" + literal(r.Report.path()), "--force-overwrite=true", "--session-new=" + session}, r.nsysFlags()...)
	kill, _ := killOption.in(args)
	kept := kill == killOption.value
	if kept {
		args = append(args, "/bin/sh", "-c", keeper, "sh")
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	args = append(args, "/bin/sh", "-c", shim, "sh", self, LaunchCommand, r.Binary)
	envOut, envIn, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer envOut.Close()
	news, newsIn, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	go func() { // an environment can be larger than a pipe holds
		defer envIn.Close()
		gob.NewEncoder(envIn).Encode(env)
	}()
	var log bytes.Buffer
	cmd := r.Nsys.Command(context.Background(), append(args, r.Args...)...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = r.Dir, &log, &log
	cmd.ExtraFiles = []*os.File{r.Stdin, r.Stdout, r.Stderr, newsIn, envOut}
	tool, err := child.Start(cmd)
	newsIn.Close()
	if err != nil {
		news.Close()
		return nil, err
	}

	go func() {
		<-tool.Gone
		news.SetReadDeadline(time.Now().Add(time.Second)) // the helpers hold this open too
	}()
	var leader int
	_, err = fmt.Fscan(news, &leader)
	pid := leader
	if kept && err == nil {
		_, err = fmt.Fscan(news, &pid)
	}
	if err != nil {
		<-tool.Gone
		news.Close()
		return nil, fmt.Errorf("%w: %s", ErrNsysRefused, nsys.LastLines(log.Bytes(), 6))
	}
	p := &process{
		Process: child.Follow(pid, leader), toolLeft: make(chan struct{}),
		startCollecting: func() error { return r.steerNsys("start", session) },
		stopCollecting:  sync.OnceValue(func() error { return r.steerNsys("stop", session) }),
	}
	p.wait = func() int {
		defer news.Close()
		select {
		case <-tool.Gone:
		case <-p.Gone:
			done := r.Console.Step("nsys is writing the report")
			<-tool.Gone
			done()
		}
		status := tool.Wait().Status
		imported := r.importAgain(log.Bytes())
		// With a delay, there is no report if the program ended first.
		if r.Window.Delay == 0 && len(r.Report.written(r.Report.path())) == 0 || !imported && bytes.Contains(log.Bytes(), []byte("Errors occurred")) {
			r.Console.Say("nsys says: %s", nsys.LastLines(log.Bytes(), 6))
		}
		if !within(2*child.FollowPeriod, p.Gone) {
			close(p.toolLeft)
			<-p.Gone
		}
		if kept {
			news.SetReadDeadline(time.Now().Add(time.Second))
			if _, scanErr := fmt.Fscan(news, &status); scanErr != nil && isClosed(p.toolLeft) {
				status = killedStatus // nothing else ends the keeper before it has reported
			}
		}
		return status
	}
	return p, nil
}

// rawCapture matches the line in which nsys names a capture that it has not made a report of.
var rawCapture = regexp.MustCompile(`(?m)^\s*(/.*\.qdstrm)$`)

// importAgain makes the report of a raw capture that nsys has left, and reports whether
// it did. On a very busy machine, nsys's importer can fail in its own bookkeeping.
func (r *Run) importAgain(log []byte) bool {
	match := rawCapture.FindSubmatch(log)
	if match == nil || len(r.Report.written(r.Report.path())) > 0 {
		return false
	}
	raw := string(match[1])
	// An older report stays until this has worked.
	report := r.Report.stem + ".importing" + NsysExt
	defer os.Remove(report)
	if r.Nsys.Import(context.Background(), raw, report) != nil || os.Rename(report, r.Report.path()) != nil {
		return false
	}
	os.Remove(raw)
	return true
}

// scrub takes the environment out of the reports that nsys has written.
// It makes a SQLite export again, but an export of any other kind keeps the environment.
func (r *Run) scrub() {
	if r.Nsys == nil {
		return
	}
	const warning = "warning: share %s with care, as it may hold the environment, tokens included: %v"
	for _, path := range family(r.Report.stem + ".qdstrm") {
		r.Console.Say(warning, r.Report.display(path), "it is a raw capture")
	}
	for _, path := range r.Report.written(r.Report.path()) {
		err := nsys.Scrub(path)
		// An export that --nsys-flag asked for was made too early.
		export := strings.TrimSuffix(path, NsysExt) + ".sqlite"
		if info, missing := os.Stat(export); err == nil && missing == nil && r.Report.isNew(info) {
			err = r.Nsys.Export(context.Background(), path, export)
		}
		if err != nil {
			r.Console.Say(warning, path, err)
		}
	}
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
	if out, err := child.Output(cmd); err != nil {
		return fmt.Errorf("nsys %s failed: %s", verb, cmp.Or(nsys.LastLines(out, 3), err.Error()))
	}
	return nil
}

const killedStatus = 128 + 9
