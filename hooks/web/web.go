// Package web serves recordings of a running program, as net/http/pprof serves
// profiles. It registers itself nowhere:
//
//	mux.Handle("/debug/gonvtx", web.Handler())
//
//	curl -o run.json 'localhost:8080/debug/gonvtx?seconds=10'
//	gonvtx stalls run.json
//
// A recording shows the program's functions, files and annotations, and taking
// one slows the program a little. Serve it only to those who may profile it.
package web

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/gonvtx/gonvtx"
	"github.com/gonvtx/gonvtx/internal/live/capture"
)

const (
	defaultLength = 5 * time.Second
	maxLength     = time.Minute
	// sendPatience is how long a client has to take the recording.
	sendPatience = 5 * time.Minute
)

// busy lasts until a recording has been sent, so that there is one file at a time.
var busy atomic.Bool

// Handler answers GET ?seconds=N with a recording of the next N seconds, with
// all callbacks: 5 by default, and at most 60 or 256 MiB. The recording ends
// early if the client leaves. While any other capture runs, it answers 409.
// Between requests nothing is recorded, and nothing is spent.
func Handler() http.Handler { return http.HandlerFunc(serve) }

func serve(w http.ResponseWriter, r *http.Request) {
	length, err := lengthOf(r)
	switch {
	case r.Method != http.MethodGet:
		w.Header().Set("Allow", http.MethodGet)
		http.Error(w, "a recording is taken with GET", http.StatusMethodNotAllowed)
		return
	case err != nil:
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	case busy.Swap(true):
		http.Error(w, gonvtx.ErrRunning.Error(), http.StatusConflict)
		return
	}
	defer busy.Store(false)
	// The server's own limits are meant for other requests.
	control := http.NewResponseController(w)
	control.SetReadDeadline(time.Time{})
	control.SetWriteDeadline(time.Now().Add(length + sendPatience))
	switch err := record(w, r, length); {
	case err == nil:
	case errors.Is(err, gonvtx.ErrRunning):
		http.Error(w, err.Error(), http.StatusConflict)
	default:
		http.Error(w, "cannot record: "+err.Error(), http.StatusServiceUnavailable)
	}
}

func lengthOf(r *http.Request) (time.Duration, error) {
	text := r.URL.Query().Get("seconds")
	if text == "" {
		return defaultLength, nil
	}
	seconds, err := strconv.ParseFloat(text, 64)
	if err != nil || !(seconds > 0 && seconds <= maxLength.Seconds()) {
		return 0, fmt.Errorf("seconds=%.40q is not a number over 0 and up to %.0f", text, maxLength.Seconds())
	}
	return max(time.Duration(seconds*float64(time.Second)), 1), nil
}

// record goes by way of a file: a slow client must not hold up the program, and
// the recording must not be on the heap that it is about.
func record(w http.ResponseWriter, r *http.Request, length time.Duration) error {
	file, release, err := capture.NewWindowFile()
	if err != nil {
		return err
	}
	defer release()
	window, err := capture.Window{File: file, Length: length}.Open()
	if err != nil {
		return err
	}
	select {
	case <-window.Done(): // if it ended early, it is still worth having, and its report says so
	case <-r.Context().Done():
		window.Stop()
	}
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil || r.Context().Err() != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Disposition", `attachment; filename="gonvtx.json"`)
	w.Header().Set("Content-Length", strconv.FormatInt(size, 10))
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	io.Copy(w, io.NewSectionReader(file, 0, size)) // a client that leaves is no error of ours
	return nil
}
