package trace

// maxSpare bounds the records kept for reuse.
const maxSpare = 1024

// A goroutineTable finds goroutines by id. A map alone would take half of the
// decoder's time in a program of short goroutines, so one enters the map only
// when another needs its place among the recent.
type goroutineTable struct {
	recent  [1024]*goroutine
	settled map[uint64]*goroutine
	spare   []*goroutine
}

func (t *goroutineTable) place(id uint64) **goroutine { return &t.recent[id%uint64(len(t.recent))] }

func (t *goroutineTable) find(id uint64) *goroutine {
	if g := *t.place(id); g != nil && g.id == id {
		return g
	}
	g := t.settled[id]
	if g != nil {
		t.makeRecent(g)
	}
	return g
}

func (t *goroutineTable) makeRecent(g *goroutine) {
	place := t.place(g.id)
	if old := *place; old != nil && !old.isSettled {
		old.isSettled, t.settled[old.id] = true, old
	}
	*place = g
}

func (t *goroutineTable) create(id uint64) (g *goroutine) {
	if n := len(t.spare); n > 0 {
		g, t.spare = t.spare[n-1], t.spare[:n-1]
	} else {
		g = new(goroutine)
	}
	*g = goroutine{id: id, stack: noStack}
	t.makeRecent(g)
	return g
}

func (t *goroutineTable) remove(g *goroutine) {
	if place := t.place(g.id); *place == g {
		*place = nil
	}
	if g.isSettled {
		delete(t.settled, g.id)
	}
	if len(t.spare) < maxSpare {
		t.spare = append(t.spare, g)
	}
}

// all yields every goroutine once.
func (t *goroutineTable) all(yield func(*goroutine) bool) {
	for _, g := range t.recent {
		if g != nil && !g.isSettled && !yield(g) {
			return
		}
	}
	for _, g := range t.settled {
		if !yield(g) {
			return
		}
	}
}
