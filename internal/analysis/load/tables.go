package load

import (
	"hash/maphash"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
)

// Each event needs a few lookups, and with Go's maps those took a fifth of the time of reading.

// A memo remembers the latest answers of a slow function of a number. The zero value is empty.
type memo[T any] [256]struct {
	key    uint64
	isSet  bool
	answer T
}

// at returns where the answer for key is. Unless it is known, the caller must put it there.
func (m *memo[T]) at(key uint64) (answer *T, isKnown bool) {
	const spread = 0x9e3779b97f4a7c15 // 2⁶⁴ over the golden ratio, which sends near keys far apart
	entry := &m[key*spread>>56]
	isKnown = entry.isSet && entry.key == key
	entry.key, entry.isSet = key, true
	return &entry.answer, isKnown
}

var seed = maphash.MakeSeed()

// A nameIndex finds a name's number by its text. It holds no pointer, so a million names
// cost the garbage collector nothing, and it grows without reading their texts again.
type nameIndex struct {
	slots []nameSlot // a power of two, and at most half in use
}

type nameSlot struct {
	hash   uint32
	number model.Name // 0 if the slot is free
}

// find takes the names so far, of which the first is empty. A new text gets the next number, and the caller must append it.
func (x *nameIndex) find(text []byte, names []string) (_ model.Name, isNew bool) {
	if len(text) == 0 {
		return 0, false
	}
	if 2*len(names) > len(x.slots) {
		x.grow()
	}
	hash := uint32(maphash.Bytes(seed, text))
	slot := x.search(hash, func(number model.Name) bool { return names[number] == string(text) })
	if isNew = slot.number == 0; isNew {
		*slot = nameSlot{hash, model.Name(len(names))}
	}
	return slot.number, isNew
}

// search returns the slot of the name that matches, or else a free one.
func (x *nameIndex) search(hash uint32, matches func(model.Name) bool) *nameSlot {
	for i := hash; ; i++ {
		slot := &x.slots[i&uint32(len(x.slots)-1)]
		if slot.number == 0 || slot.hash == hash && matches(slot.number) {
			return slot
		}
	}
}

func (x *nameIndex) grow() {
	old := x.slots
	x.slots = make([]nameSlot, max(2*len(old), 64))
	for _, slot := range old {
		if slot.number != 0 {
			*x.search(slot.hash, func(model.Name) bool { return false }) = slot
		}
	}
}
