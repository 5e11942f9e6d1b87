package capture

import (
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/gonvtx/gonvtx/internal/event"
	"github.com/gonvtx/gonvtx/internal/live/sink/recorder"
)

// Variables is the settings of a capture as users spell them. gonvtx.Config
// has the same fields, and says what they mean.
type Variables struct {
	Callbacks   string
	Output      string
	Writer      io.Writer
	OutputLimit string
	AllocMin    string
	Source      string
	Samples     string
	WallOutput  string
	GPU         string
}

// BetweenVariable is how "gonvtx profile --between" gets its name into the report.
const BetweenVariable = "GO_NVTX_BETWEEN"

// GPUVariable chooses the recorder's copy of CUPTI.
const GPUVariable = "GO_NVTX_GPU"

// Environment returns the variables of this process.
func Environment() Variables {
	return Variables{
		Callbacks: os.Getenv("GO_NVTX_CALLBACKS"), Output: os.Getenv("GO_NVTX_OUTPUT"), OutputLimit: os.Getenv("GO_NVTX_OUTPUT_LIMIT"),
		AllocMin: os.Getenv("GO_NVTX_ALLOC_MIN"), Source: os.Getenv("GO_NVTX_SOURCE"), Samples: os.Getenv("GO_NVTX_SAMPLES"), WallOutput: os.Getenv("GO_NVTX_WALL_OUTPUT"),
		GPU: os.Getenv(GPUVariable),
	}
}

// A Config is Variables, understood.
type Config struct {
	Variables
	FromEnv   bool
	Into      *os.File // a window's, in place of Output and Writer
	Topics    event.Topics
	Wall      bool
	Limit     int64  // 0 for none
	MinAlloc  uint64 // 0 for the default
	Metrics   bool
	NoSamples bool
	TrustC    bool // take samples even if C code could get their signal
	NoGPU     bool
	CUPTI     string // the path of the copy to use, or empty to search for one
}

// What the callbacks stand for.
const (
	TopicsOfAlloc = event.TopicAllocs | event.TopicAllocSites
	TopicsOfSched = event.TopicSched | event.TopicCode
)

const defaultLimit = 1 << 30

// A Fault is a setting that makes no sense, and what is done without it.
type Fault struct{ Problem, Instead string }

// Parse applies what it understands, and returns the rest as faults.
func (v Variables) Parse() (c Config, faults []Fault) {
	c = Config{Variables: v, Limit: defaultLimit}
	faults = c.parseCallbacks()
	fault := func(name, value, problem, instead string) {
		faults = append(faults, Fault{fmt.Sprintf("%s=%.64q is not %s", name, value, problem), "using " + instead})
	}
	switch strings.ToLower(Unquote(v.Source)) {
	case "", "auto", "trace":
	case "metrics":
		c.Metrics = true
	default:
		fault("GO_NVTX_SOURCE", v.Source, "auto, trace or metrics", "auto")
	}
	switch strings.ToLower(Unquote(v.Samples)) {
	case "", "auto":
	case "off":
		c.NoSamples = true
	case "on":
		c.TrustC = true
	default:
		fault("GO_NVTX_SAMPLES", v.Samples, "auto, on or off", "auto")
	}
	switch gpu := Unquote(v.GPU); {
	case gpu == "" || strings.EqualFold(gpu, "auto"):
	case strings.EqualFold(gpu, "off"):
		c.NoGPU = true
	case strings.Contains(gpu, "/") || strings.HasPrefix(gpu, "libcupti"):
		c.CUPTI = gpu
	default:
		fault(GPUVariable, v.GPU, "auto, off or the path of a libcupti", "auto")
	}
	const units = " (the units are B, KiB, MiB, GiB and TiB)"
	if size, ok := ParseSize(Unquote(v.AllocMin)); ok {
		c.MinAlloc = max(size, 1)
	} else if Unquote(v.AllocMin) != "" {
		fault("GO_NVTX_ALLOC_MIN", v.AllocMin, "a size such as 512KiB"+units, "1MiB")
	}
	if size, ok := ParseSize(Unquote(v.OutputLimit)); ok && size >= recorder.SmallestLimit {
		c.Limit = int64(size)
	} else if strings.EqualFold(Unquote(v.OutputLimit), "off") {
		c.Limit = 0
	} else if Unquote(v.OutputLimit) != "" {
		fault("GO_NVTX_OUTPUT_LIMIT", v.OutputLimit, "off, or a size of 64KiB or more"+units, "1GiB")
	}
	return c, faults
}

func (c *Config) parseCallbacks() (faults []Fault) {
	const maxNamed = 8
	var unknown []string
	inference := false
	for word := range strings.FieldsFuncSeq(strings.ToLower(c.Callbacks), isSeparator) {
		switch word {
		case "gc":
			c.Topics |= event.TopicGC
		case "alloc":
			c.Topics |= TopicsOfAlloc
		case "free":
			c.Topics |= event.TopicFrees
		case "sched":
			c.Topics |= TopicsOfSched
		case "wall":
			c.Wall = true
		case "all":
			c.Topics |= event.TopicGC | TopicsOfAlloc | event.TopicFrees | TopicsOfSched
		case "inference":
			inference = true
		default:
			if quoted := fmt.Sprintf("%.40q", word); len(unknown) < maxNamed && !slices.Contains(unknown, quoted) {
				unknown = append(unknown, quoted)
			}
		}
	}
	if len(unknown) > 0 {
		faults = append(faults, Fault{"GO_NVTX_CALLBACKS has the unknown " + strings.Join(unknown, ", ") + "; the valid words are gc, alloc, free, sched, wall and all", "using those"})
	}
	if inference {
		faults = append(faults, Fault{`GO_NVTX_CALLBACKS has Julia's "inference": Go compiles ahead of time, so there is nothing to show`, "ignoring it"})
	}
	return faults
}

func isSeparator(r rune) bool {
	return strings.ContainsRune("|,\"'`‘’“”", r) || unicode.IsSpace(r)
}

// ParseSize reads a number of bytes as GOMEMLIMIT spells it, in any letter case.
func ParseSize(text string) (uint64, bool) {
	digits := len(text) - len(strings.TrimLeft(text, "0123456789"))
	n, err := strconv.ParseUint(text[:digits], 10, 64)
	shift, ok := map[string]int{"": 0, "b": 0, "kib": 10, "mib": 20, "gib": 30, "tib": 40}[strings.ToLower(strings.TrimSpace(text[digits:]))]
	return n << shift, ok && err == nil && n <= math.MaxInt64>>shift
}

// Disabled reports whether NVTX_DISABLE is on.
func Disabled() bool {
	switch strings.ToLower(Unquote(os.Getenv("NVTX_DISABLE"))) {
	case "", "0", "false", "no", "off":
		return false
	}
	return true
}

// Unquote strips the spaces and stray quotes that shells and launchers leave
// around a variable's value.
func Unquote(s string) string { return strings.Trim(s, " \t\r\n\"'") }
