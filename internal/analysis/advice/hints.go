package advice

import (
	"slices"

	"github.com/gonvtx/gonvtx/internal/analysis/bottleneck"
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
	"github.com/gonvtx/gonvtx/internal/analysis/words"
	"github.com/gonvtx/gonvtx/internal/event"
)

// A hint is what we know of some functions of the runtime or the standard library: that time in them is
// overhead, and how to avoid it. It has no figure. Every hint is the same move, from half of that time to all of it.
type hint struct {
	kind   string
	frames []string // the beginnings of the functions' names
	scope  scope
	doing  string // completes "it spent 1.2 s"
	change string
}

// A scope says which of the time in a hint's functions is overhead. Its values can be combined.
type scope uint8

const (
	// directly needs the user's line to make the call itself, since the user cannot change how a library does.
	directly scope = 1 << iota
	// inCallback takes only the time in the user's own code that the function calls.
	inCallback
	// withWaits takes waits for I/O too. Most hints cannot shorten those, since they are for the other end.
	withWaits
	// withShortWaits takes those that are shorter than shortCall.
	withShortWaits
	// inLibraries allows a place that is not the user's code, as on a goroutine that a library starts.
	inLibraries
	// ifGarbage needs most of the place's memory to be garbage. Memory that stays in use cannot be used again.
	ifGarbage

	// anywhere takes the CPU time under the user's code, however deep the call is.
	anywhere scope = 0
)

func (h *hint) has(s scope) bool { return h.scope&s != 0 }

// hints is in order: a stack belongs to the first that it shows.
var hints = []hint{
	{"pool_miss", []string{"sync.(*Pool).Get"}, inCallback | withWaits,
		"making new ones, because the pool was empty. Two GC cycles empty a pool, and so does a missing Put",
		"Keep the objects that {site} makes in a variable or a buffered channel, and not in a sync.Pool."},
	{"pointer_check", []string{"runtime.cgoCheck"}, anywhere,
		"in cgo's pointer check, which scans the whole slice or object on every call",
		"In {site}, pass C a pointer to a copy of the element, or to memory that holds no pointers."},
	{"stack_growth", []string{"runtime.copystack", "runtime.newstack"}, anywhere,
		"growing goroutines' stacks, which start small and are copied each time that they double",
		"Run {site} on long-lived goroutines, and not on a new one each time."},
	{"logging", []string{"log.", "log/slog.", "net/http/httputil.Dump"}, anywhere, "logging",
		"Log less in {site}: write one line for each batch and not for each item, or raise the logger's level."},
	{"setup", profile.Connecting, withWaits | inLibraries, "opening connections",
		"Reuse the connections of {site}. With net/http, leave keep-alives on at both ends, share one Client, " +
			"raise its MaxIdleConnsPerHost, and read each body to its end before you close it."},
	{"setup", []string{"regexp.compile", "text/template.(*Template).Parse", "time.LoadLocation", "crypto/x509.Parse"}, withWaits | inLibraries,
		"compiling or parsing what is usually the same each time",
		"In {site}, call {callee} once, outside the loop, and keep what it returns."},
	{"garbage", []string{"compress/flate.NewWriter", "compress/flate.NewReader", "compress/lzw.New"}, anywhere,
		"making new ones",
		"Keep the compressor or decompressor of {site}, one for each goroutine, and call its Reset method for each use."},
	{"running", []string{"compress/flate.(*compressor)."}, anywhere, "compressing",
		"Compress less in {site}: turn compression off, or choose the level BestSpeed. The call is {callee}."},
	{"io", []string{"os.(*File).Sync", "syscall.Fsync", "syscall.Fdatasync"}, withWaits, "waiting for the disk to store them",
		"Commit many records at once in {site}, and sync to the disk once for all of them."},
	{"io", []string{"os.(*File).Read", "os.(*File).Write", "net.(*conn).Read", "net.(*conn).Write", "syscall.read", "syscall.write"}, withShortWaits,
		"in many small reads or writes",
		"Read and write in large blocks in {site}, as bufio.Reader and bufio.Writer do. " +
			"If a client library makes the calls, put many items in each request."},
	{"running", []string{"sort.", "slices.Sort"}, anywhere, "sorting",
		"Sort less in {site}: if only the best few items are needed, select them in one pass. " +
			"If not, work out each item's key once, and sort the keys with package slices."},
	{"garbage", []string{"image.(*RGBA", "image.(*NRGBA", "image.(*YCbCr", "image.(*Gray", "image.(*Paletted", "image/color."}, directly,
		"in methods that handle one pixel at a time, which can put each colour on the heap",
		"In {site}, use the image's Pix slice (or Y, Cb and Cr) directly, and not At or Set for each pixel."},
	{"reflection", []string{"encoding/binary.Read", "encoding/binary.Write"}, directly,
		"in those, which allocate on each call and may use reflection",
		"In {site}, convert whole blocks with binary.LittleEndian's methods, and not with binary.Read or Write."},
	{"reflection", []string{"encoding/json.", "encoding/gob.", "encoding/xml."}, anywhere, "encoding or decoding by reflection",
		"Send the bulk data of {site} as raw bytes, or convert it once and keep the result."},
	{"conversion", []string{"fmt."}, directly, "in fmt",
		"In {site}, format and parse with package strconv and one reused buffer, and not with package fmt."},
	{"conversion", []string{"runtime.slicebytetostring", "runtime.stringtoslice", "runtime.slicerunetostring", "runtime.concat"}, directly,
		"copying strings",
		"In {site}, keep the text in one []byte and append to it, and do not convert or add strings in the loop."},
	{"slice_growth", []string{"runtime.growslice", "bytes.growSlice", "io.ReadAll"}, directly, "growing it",
		"Give the slice or buffer in {site} its full capacity at the start, and reuse it with s[:0] or Reset."},
	{"map_growth", []string{"internal/runtime/maps.(*table).rehash", "internal/runtime/maps.(*Map).growTo", "runtime.growWork", "runtime.hashGrow"}, directly,
		"growing it",
		"Give the map in {site} its size in make, or keep one map and empty it with clear."},
	{"garbage", []string{allocator, "runtime.newobject", "runtime.makeslice", "runtime.convT"}, directly | ifGarbage, "allocating",
		"Reuse the memory that {site} allocates: make it once outside the loop, or use a sync.Pool."},
	{"map_access", []string{"runtime.mapaccess", "runtime.mapassign", "runtime.mapIter", "runtime.mapiter"}, directly, "in map operations",
		"Replace the map in {site} with a slice, or look each key up once, outside the inner loop."},
	{"copying", []string{"runtime.memmove", "runtime.typedmemmove", "runtime.typedslicecopy", "runtime.duffcopy"}, directly, "copying memory",
		"Copy less in {site}: pass a slice or a pointer, or write the data where it is needed."},
}

const allocator = "runtime.mallocgc"

// shortCall is the length under which a system call's own cost is most of it, and not the disk's or the network's.
const shortCall = 50_000

// containers is the packages whose functions only do for a line what it could do with append and copy.
var containers = []string{"bytes", "strings", "slices", "maps"}

// hintOf returns the hint that a sample's stack shows, or nil.
func hintOf(s *profile.Sample) *hint {
	isWait := s.Outside.IsIO() && s.InPID == 0
	if s.Basis == profile.Between || s.IsBehind(profile.ByCPU) || !isWait && !profile.Because(profile.Running, profile.Paging, profile.Throttled)(s) {
		return nil
	}
	under, direct := framesUnder(s)
	for i := range hints {
		h, frames := &hints[i], under
		switch {
		case h.has(directly):
			frames = direct
		case h.has(inCallback):
			frames = callersOfUser(s.Stack)
		}
		counts := !isWait || h.has(withWaits) || h.has(withShortWaits) && s.MeanWait() < shortCall
		if counts && profile.Shows(frames, h.frames...) {
			return h
		}
	}
	return nil
}

// framesUnder returns the frames under the line that a sample belongs to, and those of them that the line called directly.
func framesUnder(s *profile.Sample) (under, direct event.Stack) {
	owner := s.Owner()
	for i, f := range s.Stack {
		if profile.Holder(f.Function) == owner && !profile.IsComparison(s.Stack, i) {
			under = s.Stack[:i+1]
			break
		}
	}
	if s.Kind == profile.Allocation { // a heap profile leaves the allocator out
		under = slices.Concat(event.Stack{{Function: allocator}}, under)
	}
	// The runtime's frames count as a part of the line. Inside any other package, only the way in does.
	for i := len(under) - 2; i >= 0; i-- {
		f := under[i]
		if !profile.IsRuntimes(f) && !profile.IsWrapper(f) && !slices.Contains(containers, profile.PackageOf(f.Function)) {
			return under, under[i:]
		}
	}
	return under, under
}

// callersOfUser returns the frames of a stack that called the user's code.
func callersOfUser(stack event.Stack) (callers event.Stack) {
	for i := 1; i < len(stack); i++ {
		if stack[i-1].Origin == event.MainModule {
			callers = append(callers, stack[i])
		}
	}
	return callers
}

// onHints offers to shrink the time that each hint has in the function where it has most.
// Whatever makes garbage is also charged its part of the collector's time.
func (a *adviser) onHints() {
	known := map[*profile.Sample]*hint{}
	for _, s := range slices.Concat(a.Lost, a.Own) {
		known[s] = hintOf(s)
	}
	for _, s := range a.charges {
		known[s] = hintOf(s)
	}
	for i := range hints {
		h := &hints[i]
		shows := func(s *profile.Sample) bool { return known[s] == h }
		places := slices.Concat(a.measured, a.charges).Where(shows).ByOwner()
		if len(places) == 0 {
			continue
		}
		place := places[0]
		isThere := func(s *profile.Sample) bool { return shows(s) && (place.Holds(s) || !isEditable(place)) }
		if !isEditable(place) && place.Frame != nil && !h.has(inLibraries) {
			continue
		}
		if h.has(ifGarbage) && a.keepsMostAlive(place) {
			continue
		}
		garbage := a.charges.Where(isThere).Sum()
		cycles := profile.Ratio(garbage.Time, a.charges.Time())
		evidence := ""
		if spent := a.measured.Where(isThere).Time(); spent > 0 {
			evidence = "It spent " + words.Duration(spent) + " " + h.doing + ". "
		}
		r := Remedy{Kind: h.kind, Place: place, Saves: a.Lost.Where(isThere).Time() + garbage.Time, isForGC: cycles >= half}
		r.gain = a.Remove(bottleneck.Removal{Share: whole(isThere), Cycles: cycles, Least: half})
		a.add(r, withCallee(h.change, place), evidence+describeGarbage(garbage, cycles))
	}
}

// keepsMostAlive reports whether less than half of what a place allocates is garbage.
func (a *adviser) keepsMostAlive(place profile.Place) bool {
	made := a.InProcess(profile.Allocation).Where(place.Holds).Sum()
	return 2*made.Garbage() < made.Bytes
}
