package capture

import (
	"hash/maphash"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/gonvtx/gonvtx/internal/live/sink"
	"github.com/gonvtx/gonvtx/internal/live/sys"
)

// A tool never forgets a registered string, so the cache never evicts. Once
// it is full, new messages travel as text.
const (
	maxCached         = 8192
	maxCachedBytes    = 2 << 20
	maxCaptureDomains = 64            // the capture range's message gets in even when it is full
	cacheSlots        = 2 * maxCached // about half full at most, so probes are short and end
)

var messages messageCache

// A messageCache is an open-addressed table that is read without a lock.
type messageCache struct {
	seed  maphash.Seed
	slots *[cacheSlots]atomic.Pointer[cached]
	full  atomic.Bool

	mu      sync.Mutex
	entries []*cached // keeps them alive, since the slots are unscanned
	bytes   int
	tool    sink.Tool // once one is attached
}

type cached struct {
	domain *Domain
	key    string
	Message
}

// A Message is the text of an event. Release it when the event is over.
type Message struct {
	sink.Message
	pooled bool
	// opensNsys is set if a range with this message is nsys's capture range.
	opensNsys bool
}

var spare = sync.Pool{New: func() any { return &Message{pooled: true} }}

func (c *messageCache) init() {
	if c.slots == nil {
		c.seed, c.slots = maphash.MakeSeed(), sys.Unscanned[[cacheSlots]atomic.Pointer[cached]]()
	}
}

// bind registers the messages that recordings before the tool have used.
func (c *messageCache) bind(tool sink.Tool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.tool = tool
	for _, entry := range c.entries {
		entry.bind(tool)
	}
}

func (e *cached) bind(tool sink.Tool) {
	e.Handle, e.opensNsys = tool.NewString(&e.domain.Domain, e.Text), nsysRange().matches(e.domain, e.key)
}

// Message returns s ready for an event, registering it on first use while the
// cache has room. It needs a capture to have begun, and keeps no reference to s.
func (d *Domain) Message(s string) *Message {
	if len(s) <= sink.MaxText {
		_, entry := messages.find(d, s)
		if entry == nil && (!messages.full.Load() || nsysRange().matches(d, s)) {
			entry = messages.add(d, s)
		}
		if entry != nil {
			return &entry.Message
		}
	}
	m := spare.Get().(*Message)
	m.Text = sink.AppendText(m.Text, s)
	m.Handle, m.Color = 0, colorOf(m.Text)
	return m
}

// Release gives up m.
func (m *Message) Release() {
	if m.pooled {
		spare.Put(m)
	}
}

// find returns the entry for s, or the empty slot where it belongs.
func (c *messageCache) find(d *Domain, s string) (*atomic.Pointer[cached], *cached) {
	for i := maphash.String(c.seed, s) + uint64(d.Index); ; i++ {
		slot := &c.slots[i%cacheSlots]
		if entry := slot.Load(); entry == nil || entry.domain == d && entry.key == s {
			return slot, entry
		}
	}
}

func (c *messageCache) add(d *Domain, s string) *cached {
	defer sys.SetOwn(sys.SetOwn(true))
	c.mu.Lock()
	defer c.mu.Unlock()
	slot, entry := c.find(d, s)
	if entry != nil || c.full.Load() && (!nsysRange().matches(d, s) || len(c.entries) >= maxCached+maxCaptureDomains) {
		return entry
	}
	entry = &cached{domain: d, key: strings.Clone(s)}
	entry.Text = sink.NewText(s)
	if entry.Color = colorOf(entry.Text); c.tool != nil {
		entry.bind(c.tool)
	}
	slot.Store(entry)
	c.entries = append(c.entries, entry)
	c.bytes += len(s)
	c.full.Store(len(c.entries) >= maxCached || c.bytes >= maxCachedBytes)
	return entry
}

// palette holds mid-tones on which both black and white text can be read. It
// avoids the brown, gold and bright blue of the runtime's events.
var palette = [...]uint32{
	0xff5b9a68, 0xff8f7ac2, 0xffcf7d4f, 0xff4a9ba5, 0xffc46f9b, 0xff8c9a43,
	0xff6f88b8, 0xffb08a58, 0xff48a08a, 0xffab74b8, 0xffd0747a, 0xff7d8f9c,
}

// colorOf hashes with FNV-1a, so a message has the same colour in every run.
func colorOf(text sink.Text) uint32 {
	h := uint32(2166136261)
	for _, c := range text {
		h = (h ^ uint32(c)) * 16777619
	}
	return palette[(h^h>>16)%uint32(len(palette))]
}
