// Package watch takes a short window of a running program now and then, and serves what the
// windows add up to: metrics for Prometheus, a pprof profile, and the pages of the worst.
package watch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/gonvtx/gonvtx/internal/tool/profile"
)

// The defaults of a Job.
const (
	DefaultAddress = "localhost:9464"
	DefaultEvery   = 30 * time.Second
	DefaultLength  = time.Second
	// MaxLength is the longest recording that hooks/web makes.
	MaxLength = time.Minute
)

const (
	// clientPatience bounds what a client that stops reading or writing can hold: one connection, for this long.
	clientPatience = time.Minute
	// cleanUpPatience is how long the exit waits for the last window's files to be removed.
	cleanUpPatience = 2 * time.Second
)

// A Job is one use of gonvtx watch. Most fields are flags.
type Job struct {
	// Profile has the target, which may be a URL, the options of the analysis, and the console.
	Profile profile.Job

	Address       string
	Every, Length time.Duration
	KeepDir       string // empty to keep no pages
	KeepSize      int64
	TokenFile     string
}

// Run watches a URL until ctx ends, or a program until that ends. It returns the program's exit status.
func (j *Job) Run(ctx context.Context) (status int, err error) {
	// Or a closed stderr would leave the program with nobody in front of it.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	if IsURL(j.Profile.Targets[0]) {
		return 0, j.watchURL(ctx)
	}
	return j.watchProgram(ctx)
}

func (j *Job) watchURL(ctx context.Context) error {
	server, err := newRemote(j.Profile.Targets[0], j.TokenFile, j.Length)
	if err != nil {
		return err
	}
	w, stop, err := j.serve(server.String())
	if err != nil {
		return err
	}
	defer stop()
	w.run(ctx, server, 0) // a wrong URL or token is to show at once
	return nil
}

func (j *Job) watchProgram(ctx context.Context) (status int, err error) {
	j.Profile.Recorder = true
	program, err := j.Profile.Find(ctx)
	if err != nil {
		return 0, err
	}
	defer program.Close()
	// Before the build, so that a bad address or folder is found out at once.
	w, stop, err := j.serve(filepath.Base(j.Profile.Targets[0]))
	if err != nil {
		return 0, err
	}
	defer stop()
	if err := program.Build(ctx); err != nil {
		return 0, err
	}
	service, err := program.NewRun(nil).StartService(ctx)
	if err != nil {
		return 0, fmt.Errorf("%w: %w", profile.ErrNotRun, err)
	}

	// From here on a signal is the program's, which may well live through it.
	watching, stopWatching := context.WithCancel(context.WithoutCancel(ctx))
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		w.run(watching, service, w.pause()) // by then the program may be past its start-up
	}()
	status = service.Wait()
	stopWatching()
	select {
	case <-stopped:
	case <-time.After(cleanUpPatience):
	}
	return status, nil
}

// serve starts to serve the pages of a watcher that has taken no window yet.
func (j *Job) serve(target string) (w *watcher, stop func(), err error) {
	executable, err := os.Executable()
	if err != nil {
		return nil, nil, err
	}
	w = j.newWatcher(target, func(ctx context.Context, q question) (*answer, error) { return ask(ctx, executable, q) })
	if j.KeepDir != "" {
		w.keeper, err = openKeeper(j.KeepDir, j.KeepSize)
		if err != nil {
			return nil, nil, fmt.Errorf("--keep: %w", err)
		}
	}
	listener, err := net.Listen("tcp", j.Address)
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, nil, fmt.Errorf("%s is in use; choose another address with --listen", j.Address)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("--listen: %w", err)
	}
	w.publish()
	server := &http.Server{
		Handler: w.board.handler(), ErrorLog: log.New(io.Discard, "", 0),
		ReadTimeout: clientPatience, WriteTimeout: clientPatience,
	}
	go server.Serve(listener)
	j.Profile.Console.Say("watching %s for %v about every %v; see http://%s/",
		target, j.Length, j.Every, listener.Addr())
	return w, func() { server.Close() }, nil
}

func (j *Job) newWatcher(target string, analyze func(context.Context, question) (*answer, error)) *watcher {
	return &watcher{
		Job: j, target: target, board: new(board), analyze: analyze,
		counters: newCounters(), roster: roster{}, toldAt: map[outcome]time.Time{},
	}
}
