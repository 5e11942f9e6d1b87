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
	"github.com/gonvtx/gonvtx/internal/tool/run"
)

// The defaults of a Job.
const (
	// DefaultAddress is outside the ports from 9100 up that exporters take, since the service may have one.
	DefaultAddress = "localhost:7464"
	DefaultEvery   = 30 * time.Second
	DefaultLength  = time.Second
	// MaxLength is the longest recording that hooks/web makes.
	MaxLength = time.Minute
)

const (
	// clientPatience bounds what a client that stops reading or writing can hold: one connection, for this long.
	clientPatience = time.Minute
	// listenPeriod is how often an address that is taken is tried again.
	listenPeriod = time.Second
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
	w := j.newWatcher(server.String())
	if err := w.openKeeper(); err != nil {
		return err
	}
	if err := w.serve(); err != nil {
		return err
	}
	w.run(ctx, server, 0) // a wrong URL or token is to show at once
	return nil
}

func (j *Job) watchProgram(ctx context.Context) (status int, err error) {
	stderr := j.Profile.Console
	j.Profile.Recorder = true
	program, err := j.Profile.Find(ctx)
	if err != nil {
		return 0, err
	}
	defer program.Close()
	if err := program.Build(ctx); err != nil {
		return 0, err
	}
	command := program.Command()
	command.Env = serviceSettings()
	service, err := run.StartService(ctx, command, setAside, stderr)
	if err != nil {
		return 0, fmt.Errorf("%w: %w", profile.ErrNotRun, err)
	}

	// From here on a signal is the program's, which may well live through it.
	watching, stopWatching := context.WithCancel(context.WithoutCancel(ctx))
	defer stopWatching()
	go func() { // so that not even a folder or a stderr that hangs can hold up the signals
		w := j.newWatcher(filepath.Base(j.Profile.Targets[0]))
		w.roster.isLocal = true
		if err := w.openKeeper(); err != nil {
			stderr.Say("warning: no pages are kept: %v", err)
		}
		// The address may be that of the service's previous copy, which is about to end.
		if err := w.serve(); err != nil {
			stderr.Say("warning: the program runs unwatched until this passes: %v", err)
			for w.serve() != nil {
				time.Sleep(listenPeriod)
			}
		}
		w.run(watching, service, w.pause()) // by then the program may be past its start-up
	}()
	return service.Wait(), nil
}

func (j *Job) newWatcher(target string) *watcher {
	return &watcher{
		Job: j, target: target, board: new(board), analyze: ask, driver: askDriver,
		counters: newCounters(), roster: &roster{devices: map[uint32]seat{}}, toldAt: map[outcome]time.Time{},
	}
}

func (w *watcher) openKeeper() error {
	if w.KeepDir == "" {
		return nil
	}
	keeper, err := openKeeper(w.KeepDir, w.KeepSize)
	if err != nil {
		return fmt.Errorf("--keep: %w", err)
	}
	w.keeper = keeper
	return nil
}

// serve starts to serve the pages, until this process ends.
func (w *watcher) serve() error {
	listener, err := net.Listen("tcp", w.Address)
	if errors.Is(err, syscall.EADDRINUSE) {
		return fmt.Errorf("%s is in use; choose another address with --listen", w.Address)
	}
	if err != nil {
		return fmt.Errorf("--listen: %w", err)
	}
	w.publish()
	server := &http.Server{
		Handler:  w.board.handler(listener.Addr().(*net.TCPAddr).IP.IsLoopback(), w.Address),
		ErrorLog: log.New(io.Discard, "", 0), ReadTimeout: clientPatience, WriteTimeout: clientPatience,
	}
	go server.Serve(listener)
	w.Profile.Console.Say("watching %s for %v about every %v; see http://%s/", w.target, w.Length, w.Every, listener.Addr())
	return nil
}
