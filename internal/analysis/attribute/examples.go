package attribute

import (
	"sort"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
)

// examples holds the stacks of CUDA calls, for the calls that have none. Under
// load the hooks report only a sample of the short C calls, so a CUDA call that
// is in none takes the stack of the nearest one that is like it.
type examples struct {
	numbers map[likenessKey]likeness
	// Each likeness has the examples from long C calls and from short ones. A
	// call with no stack was in a short one, so those come first.
	lists []struct{ long, short []example }
	count int

	lastKey likenessKey // calls that are alike come in runs
	last    likeness
}

// A likenessKey is what calls that are alike have in common.
type likenessKey struct {
	who        Role
	call, work model.Name
}

// A likeness numbers a likenessKey, from 1.
type likeness uint32

type example struct {
	at            int64
	stack, sender model.StackID
}

func (e example) isLike(other example) bool {
	return e.stack == other.stack && e.sender == other.sender
}

func (x *examples) likeness(key likenessKey) likeness {
	if x.last != 0 && key == x.lastKey {
		return x.last
	}
	if x.numbers == nil {
		x.numbers = map[likenessKey]likeness{}
	}
	like := x.numbers[key]
	if like == 0 {
		x.lists = append(x.lists, struct{ long, short []example }{})
		like = likeness(len(x.lists))
		x.numbers[key] = like
	}
	x.lastKey, x.last = key, like
	return like
}

// maxExamples is 4 MiB of them. Past that, every second one is dropped.
const maxExamples = 1 << 18

// add takes examples in order of time. Of a run with one stack, it keeps the first and the last.
func (x *examples) add(like likeness, e example, isShort bool) {
	list := &x.lists[like-1].long
	if isShort {
		list = &x.lists[like-1].short
	}
	if n := len(*list); n >= 2 && (*list)[n-1].isLike(e) && (*list)[n-2].isLike(e) {
		(*list)[n-1] = e
		return
	}
	*list = append(*list, e)
	x.count++
	if x.count < maxExamples+2*len(x.lists) {
		return
	}
	x.count = 0
	for i := range x.lists {
		lists := &x.lists[i]
		lists.long, lists.short = thinned(lists.long), thinned(lists.short)
		x.count += len(lists.long) + len(lists.short)
	}
}

// thinned drops examples in pairs, since two stacks often take turns.
func thinned(list []example) []example {
	kept := list[:0]
	for i, e := range list {
		if i%4 < 2 {
			kept = append(kept, e)
		}
	}
	return kept
}

// nearest returns the zero example if there is none.
func (x *examples) nearest(like likeness, at int64) example {
	list := x.lists[like-1].short
	if len(list) == 0 {
		list = x.lists[like-1].long
	}
	if len(list) == 0 {
		return example{}
	}
	i := sort.Search(len(list), func(i int) bool { return list[i].at >= at })
	if i == len(list) || i > 0 && at-list[i-1].at < list[i].at-at {
		i--
	}
	return list[i]
}
