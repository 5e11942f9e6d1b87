package capture

import (
	"strings"
	"sync"

	"github.com/gonvtx/gonvtx/internal/live/sink"
)

// declared is everything that must be told to a sink that comes later.
// Handles are written under its lock, before a capture with the tool begins or
// before their owner is handed out, and only such a capture's events read them.
var declared = struct {
	sync.Mutex
	domains []*Domain
	byName  map[string]*Domain
	tool    sink.Tool // once one is attached
	sink    sink.Sink // of the latest capture
}{domains: []*Domain{&Default}}

// Default is NVTX's default domain.
var Default Domain

// A Domain is a namespace, and what has been declared in it.
type Domain struct {
	sink.Domain
	strings    map[string]*String
	counters   map[string]*Counter
	categories map[uint32]sink.Text
}

// NewDomain returns the domain of that name. The empty name is the default domain.
func NewDomain(name string) *Domain {
	if name == "" {
		return &Default
	}
	declared.Lock()
	defer declared.Unlock()
	return declare(&declared.byName, name, func() *Domain {
		d := &Domain{Domain: sink.Domain{Index: uint32(len(declared.domains)), Name: sink.NewText(name)}}
		declared.domains = append(declared.domains, d)
		return d
	})
}

// declare returns the entry of table for name, creating it and, if there is a
// tool already, binding it. The caller holds the lock of declared.
func declare[T interface{ bind() }](table *map[string]T, name string, create func() T) T {
	v, ok := (*table)[name]
	if ok {
		return v
	}
	if *table == nil {
		*table = map[string]T{}
	}
	v = create()
	if declared.tool != nil {
		v.bind()
	}
	(*table)[strings.Clone(name)] = v
	return v
}

func (d *Domain) bind() {
	if d != &Default {
		d.Handle = declared.tool.NewDomain(d.Name)
	}
	for _, s := range d.strings {
		s.bind()
	}
	for _, c := range d.counters {
		c.bind()
	}
}

// bindAll registers all that has been declared with a tool that has just attached.
func bindAll(tool sink.Tool) {
	declared.Lock()
	defer declared.Unlock()
	declared.tool = tool
	for _, d := range declared.domains {
		d.bind()
	}
	messages.bind(tool)
}

// introduce tells a new capture's sink what it cannot learn from events.
func introduce(s sink.Sink) {
	declared.Lock()
	defer declared.Unlock()
	declared.sink = s
	for _, d := range declared.domains {
		for id, name := range d.categories {
			s.NameCategory(&d.Domain, id, name)
		}
	}
}

// NameCategory names a category of this domain.
func (d *Domain) NameCategory(id uint32, name string) {
	declared.Lock()
	defer declared.Unlock()
	text := sink.NewText(name)
	if old, ok := d.categories[id]; ok && string(old) == string(text) {
		return
	}
	if d.categories == nil {
		d.categories = map[uint32]sink.Text{}
	}
	d.categories[id] = text
	if declared.sink != nil {
		declared.sink.NameCategory(&d.Domain, id, text)
	}
}

// A String is a message that stays registered for the life of the process.
type String struct {
	Domain  *Domain
	Source  string
	message Message
}

// Register returns the registered form of s.
func (d *Domain) Register(s string) *String {
	declared.Lock()
	defer declared.Unlock()
	return declare(&d.strings, s, func() *String {
		text := sink.NewText(s)
		return &String{Domain: d, Source: string(text), message: Message{Message: sink.Message{Text: text, Color: colorOf(text)}}}
	})
}

func (s *String) bind() {
	s.message.Handle = declared.tool.NewString(&s.Domain.Domain, s.message.Text)
	s.message.opensNsys = nsysRange().matches(s.Domain, s.Source)
}

// Message returns s for use in an event of its own domain.
func (s *String) Message() *Message { return &s.message }

// A Counter is a named series of values.
type Counter struct {
	domain *Domain
	name   sink.Message
}

// NewCounter returns the counter of that name.
func (d *Domain) NewCounter(name string) *Counter {
	declared.Lock()
	defer declared.Unlock()
	return declare(&d.counters, name, func() *Counter {
		return &Counter{domain: d, name: sink.Message{Text: sink.NewText(name)}}
	})
}

func (c *Counter) bind() { c.name.Handle = declared.tool.NewCounter(&c.domain.Domain, c.name.Text) }

// Works reports whether the current capture takes the counter.
func (c *Counter) Works() bool {
	now := Current()
	return now != nil && (now.tool == nil || c.name.Handle != 0)
}

// Sample records a value, if the counter works.
func (c *Counter) Sample(value float64) {
	if now := Current(); now.tool == nil || c.name.Handle != 0 {
		now.Sink.Sample(&c.domain.Domain, &c.name, value)
	}
}

// NewSchema registers the layout of a kind of timed event. It is good for every
// capture with the same kind of sink.
func (c *Capture) NewSchema(d *Domain, isRange bool, fields ...sink.Field) *sink.Schema {
	s := &sink.Schema{Range: isRange, Fields: fields}
	s.Handle = c.Sink.NewSchema(&d.Domain, s)
	return s
}

// NewMessage returns a message of any length for the timed events of this capture.
func (c *Capture) NewMessage(d *Domain, text string) *sink.Message {
	return c.Registered(d, &Message{Message: sink.Message{Text: sink.NewLongText(text)}, pooled: true})
}

// Registered returns m in a form that a timed event can have, which for a tool
// is never plain text. If m is past the cache, only the tool keeps the text.
func (c *Capture) Registered(d *Domain, m *Message) *sink.Message {
	if c.tool != nil && m.pooled {
		m.Handle = c.tool.NewString(&d.Domain, m.Text)
	}
	return &m.Message
}
