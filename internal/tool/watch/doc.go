// Package watch takes a short window of a running program now and then, and serves what the
// windows add up to: metrics for Prometheus, a pprof profile, and the pages of the worst.
//
// # The way of a window
//
//  1. The watcher (watcher.go) asks a source for a recording of each process. The source is a [run.Service],
//     if watch started the program, or else a URL (remote.go). The program times the window itself,
//     so its hooks go off again even if watch is killed.
//  2. Another process of this command analyses each recording, and gives an answer (analyze.go).
//  3. The roster makes one window of the answers (roster.go). The window has an outcome (window.go).
//     It counts if it has figures (figures.go), in which the devices of one number are summed.
//  4. The counters add the figures up (counters.go), and the keeper saves the pages of the worst windows (keep.go).
//  5. The watcher publishes a view, which the board serves (board.go, metrics.go).
//
// # Work that is longer than a window
//
// Work that was launched before a window has no record in it, so a busy GPU can look idle. The start of each window
// is therefore left out (sample.go). A device with no work at all is judged by the first of these that applies:
//
//  1. It was busy if nvidia-smi says 90% or more (driver.go).
//  2. It is left out if the window has work that is too long for it.
//  3. It was idle if nvidia-smi says 0%.
//  4. It is left out if a goroutine was in C all through, if the program called CUDA and finished no work,
//     or if one of the last 10 windows had long work.
//  5. Otherwise it was idle.
//
// # Promises
//
// Once the program has started, nothing that fails here stops it or holds up its signals. No counter falls, and
// the number of series is bounded. No page and no message shows the token, or the URL's password or query.
package watch
