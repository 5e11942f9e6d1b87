package trace

import (
	"fmt"
	rtrace "runtime/trace"
	"slices"
	"sync"
)

// feed shares the process's one flight recorder. Whichever subscriber asks
// first takes the new generations, and leaves them for the others too.
var feed struct {
	sync.Mutex
	recorder    recorder // nil if there is no subscriber
	subscribers []*subscription
}

type subscription struct {
	backlog []generation
	bytes   int
}

func subscribe(open func() recorder) (*subscription, error) {
	feed.Lock()
	defer feed.Unlock()
	if feed.recorder == nil {
		r := open()
		if err := r.Start(); err != nil {
			return nil, fmt.Errorf("the runtime's flight recorder is taken: %w", err)
		}
		feed.recorder = r
	} else if _, err := distribute(true); err != nil { // the generation under way is older than the subscriber
		return nil, err
	}
	s := new(subscription)
	feed.subscribers = append(feed.subscribers, s)
	return s, nil
}

func (s *subscription) cancel() {
	feed.Lock()
	defer feed.Unlock()
	releaseAll(s.backlog)
	if feed.subscribers = slices.DeleteFunc(feed.subscribers, func(other *subscription) bool { return other == s }); len(feed.subscribers) == 0 {
		feed.recorder.Stop()
		feed.recorder = nil
	}
}

func distribute(advance bool) (advanced bool, err error) {
	fresh, advanced, err := feed.recorder.take(advance)
	for _, s := range feed.subscribers {
		// The gap in the generations' numbers will tell it.
		for s.bytes > backlogBytes {
			s.bytes -= s.backlog[0].Size()
			s.backlog[0].storage.release()
			s.backlog = slices.Delete(s.backlog, 0, 1)
		}
		for _, g := range fresh {
			g.storage.share()
			s.backlog, s.bytes = append(s.backlog, g), s.bytes+g.Size()
		}
	}
	releaseAll(fresh)
	// With the tracer off, nothing has been ended.
	return advanced && rtrace.IsEnabled(), err
}

// take is recorder.take for one subscriber.
func (s *subscription) take(advance bool) (fresh []generation, advanced bool, err error) {
	feed.Lock()
	defer feed.Unlock()
	advanced, err = distribute(advance)
	fresh, s.backlog, s.bytes = s.backlog, nil, 0
	return fresh, advanced, err
}

// revive starts the tracer again if the program has stopped it, which a
// trace.Stop with no trace.Start does. It reports whether it had to.
func revive() (bool, error) {
	feed.Lock()
	defer feed.Unlock()
	if rtrace.IsEnabled() {
		return false, nil
	}
	if _, err := distribute(false); err != nil {
		return false, err
	}
	feed.recorder.Stop()
	return true, feed.recorder.Start()
}
