package page

import "github.com/gonvtx/gonvtx/internal/analysis/profile"

// data is all that the script knows; script/data.d.ts declares the same. Times are nanoseconds.
type data struct {
	Start int64    `json:"start"`
	End   int64    `json:"end"`
	First [2]int64 `json:"first"` // the view that it opens with
	// Steady is the time after start-up, if the verdict leaves one out.
	Steady *[2]int64 `json:"steady,omitempty"`
	// Device is what to call the thing that does the work. Stalled is the index of the one that was idle longest.
	Device  string `json:"device"`
	Stalled int    `json:"stalled"`
	// ShortGaps is the profile's estimate of their causes.
	ShortGaps  []share      `json:"shortGaps,omitempty"`
	Paints     []paintName  `json:"paints"`
	Frames     []frame      `json:"frames"`
	Stacks     []stack      `json:"stacks"`
	Mixes      [][]sampled  `json:"mixes"`
	Tags       []tag        `json:"tags"`
	Goroutines []goroutine  `json:"goroutines"`
	Waits      []wait       `json:"waits"`
	Processes  []*process   `json:"processes,omitempty"`
	Ranges     []rangeTotal `json:"ranges,omitempty"`
	Sites      []site       `json:"sites"`
}

// An id is an index into one of data's lists, in which the first entry stands for none.
type id uint32

// A paint is a colour with a meaning. The first are the causes, by their numbers.
type paint uint8

const (
	paintShort = paint(profile.CauseCount) + iota
	paintKernel
	paintCopy
	paintCycle
	paintRange
)

type paintName struct {
	Name    string `json:"name"`
	Meaning string `json:"meaning"`
	IsCause bool   `json:"isCause,omitempty"`
	IsIdle  bool   `json:"isIdle,omitempty"` // nothing at all ran on the GPU in its time
}

type frame struct {
	Name      string `json:"name"`
	Short     string `json:"short"`
	File      string `json:"file"`
	Position  string `json:"position"`
	Own       bool   `json:"own,omitempty"` // in the main module
	IsRuntime bool   `json:"isRuntime,omitempty"`
}

type stack struct {
	Frames []id `json:"frames"`           // innermost first
	Site   int  `json:"site"`             // an index into Frames, or -1
	Caller id   `json:"caller,omitempty"` // the frame that says what the site was for
	InC    id   `json:"inC,omitempty"`    // the frame to name of the C code under the site
}

// sampled is one stack of a mix: the CPU samples that stand for time whose own stack is not known.
type sampled struct {
	Stack id      `json:"stack"`
	Share float64 `json:"share"`
	Site  id      `json:"site,omitempty"`
}

// A tag is what many items of tracks have in common.
type tag struct {
	Paint paint  `json:"paint"`
	Text  string `json:"text,omitempty"` // a name, or a reason
	// Says completes a sentence about the item's goroutine, or if it has none about Subject.
	Says       string `json:"says,omitempty"`
	Subject    string `json:"subject,omitempty"`
	Note       string `json:"note,omitempty"`
	Stack      id     `json:"stack,omitempty"`
	Next       id     `json:"next,omitempty"`
	IsBetween  bool   `json:"isBetween,omitempty"` // the time lies between Stack and Next
	Mix        id     `json:"mix,omitempty"`
	WakerStack id     `json:"wakerStack,omitempty"`
	IsPassedOn bool   `json:"isPassedOn,omitempty"` // another goroutine waited for the item's
	MixNote    string `json:"mixNote,omitempty"`
	Site       id     `json:"site,omitempty"` // that counts its time, unless it has a Mix
}

// A wait is one goroutine's wait for the next, on the chain from a launcher to a culprit.
type wait struct {
	Who        id     `json:"who"`
	Says       string `json:"says"` // goes between the names of the two
	Stack      id     `json:"stack,omitempty"`
	WakerStack id     `json:"wakerStack,omitempty"`
	Before     id     `json:"before,omitempty"` // the wait for Who, or 0 if Who is the launcher
}

type goroutine struct {
	ID      uint64 `json:"id,string"`
	Name    string `json:"name,omitempty"`
	Role    string `json:"role,omitempty"`
	States  *track `json:"states,omitempty"`
	Creator id     `json:"creator,omitempty"` // if States begins with its birth
	// IsMinor is set if it has little to do with the idle time.
	IsMinor bool `json:"isMinor,omitempty"`
}

type process struct {
	Name       string   `json:"name"`
	Devices    []device `json:"devices,omitempty"`
	Cycles     *track   `json:"cycles"`
	Pauses     *track   `json:"pauses"`
	Ranges     []*track `json:"ranges,omitempty"`
	Heap       *track   `json:"heap"`
	Goal       *track   `json:"goal"`
	Limit      *track   `json:"limit"`
	Goroutines []id     `json:"goroutines,omitempty"` // those with lanes, in order
}

type device struct {
	Name    string   `json:"name"`
	Label   string   `json:"label"`
	Work    []*track `json:"work"`
	Gaps    *track   `json:"gaps"`    // a gap's tag is that of the work after it
	Idle    *track   `json:"idle"`    // the gaps' pieces, and the short gaps
	StartUp *track   `json:"startUp"` // one item, or none
	// Worst has the profile's longest gaps, by their index in Gaps.
	Worst map[int]worstGap `json:"worst"`
}

// A worstGap is what the profile knows of one gap from its own CPU samples, which a tag's mix cannot tell.
type worstGap struct {
	Where string `json:"where"`
	// Mixes has the sampled stacks of each paint.
	Mixes map[paint][]sampled `json:"mixes"`
}

type share struct {
	Paint paint `json:"paint"`
	NS    int64 `json:"ns"`
}

type instance struct {
	Process int     `json:"process"`
	Start   int64   `json:"start"`
	End     int64   `json:"end"`
	Who     id      `json:"who,omitempty"`
	Causes  []share `json:"causes,omitempty"`
}

type rangeTotal struct {
	Name     string     `json:"name"`
	Count    int        `json:"count"`
	CPU      int64      `json:"cpu"`
	GPU      int64      `json:"gpu"`
	Launches int        `json:"launches"`
	P50      int64      `json:"p50"`
	P99      int64      `json:"p99"`
	Causes   []share    `json:"causes,omitempty"`
	Slowest  []instance `json:"slowest,omitempty"`
	Tail     *tail      `json:"tail,omitempty"`
}

// A tail is the cause that most sets the slowest 1% of a range's instances apart from the rest.
type tail struct {
	share
	Whole int64 `json:"whole"` // all the time of those instances
}

type site struct {
	Where     string `json:"where"`
	Detail    string `json:"detail"`
	NS        int64  `json:"ns"`
	Paint     paint  `json:"paint"`
	IsStartUp bool   `json:"isStartUp,omitempty"`
	// Processes names those that the time was in, if the report has several.
	Processes []string `json:"processes,omitempty"`
}
