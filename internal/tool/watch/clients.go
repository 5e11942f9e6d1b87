package watch

import (
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"
)

const (
	// maxClients is far more than the scrapers of one service. Further ones are served as new each time.
	maxClients = 64
	// clientMemory is how long Prometheus looks back for a sample, and so longer than any working scrape interval.
	clientMemory = 5 * time.Minute
)

// visits remembers what each client of a page was last served, so that a scraper misses nothing between two requests.
type visits struct {
	mu   sync.Mutex
	last map[string]visit
}

type visit struct {
	at   time.Time
	view *view // nil if there has been none
}

// swap notes a visit, and returns the same client's previous one.
func (v *visits) swap(r *http.Request, now visit) (previous visit) {
	host, _, _ := net.SplitHostPort(r.RemoteAddr)
	client := fmt.Sprintf("%s %.200q %.200q", host, r.UserAgent(), r.URL.RawQuery)
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.last == nil {
		v.last = map[string]visit{}
	}
	maps.DeleteFunc(v.last, func(_ string, old visit) bool { return now.at.Sub(old.at) > clientMemory })
	previous, isKnown := v.last[client]
	if isKnown || len(v.last) < maxClients {
		v.last[client] = now
	}
	return previous
}

// isForeign reports whether a request names a host that is not this machine. A web page can make a name
// of its own lead to the loopback address, and then read what is served there. It cannot do so with a number.
func isForeign(r *http.Request, listen string) bool {
	host := strings.ToLower(strings.TrimSuffix((&url.URL{Host: r.Host}).Hostname(), "."))
	given, _, _ := net.SplitHostPort(listen)
	isOwn := host == "" || host == "localhost" || strings.HasSuffix(host, ".localhost") || strings.EqualFold(host, given)
	return !isOwn && net.ParseIP(host) == nil
}
