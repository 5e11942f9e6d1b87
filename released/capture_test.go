package released

import (
	"io"
	"iter"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/gonvtx/gonvtx"
	"github.com/gonvtx/gonvtx/gcwatch"
	"github.com/gonvtx/gonvtx/hooks/web"
)

// The compiler checks what aa31d20 added to the API.
var (
	capture *gonvtx.Capture

	_ func(gonvtx.Config) (*gonvtx.Capture, error) = gonvtx.Start
	_ func() gonvtx.Config                         = gonvtx.ConfigFromEnv
	_ func() error                                 = capture.Stop
	_ func() <-chan struct{}                       = capture.Done

	_ = []error{gonvtx.ErrRunning, gonvtx.ErrNoTool, gonvtx.ErrShutdown, gonvtx.ErrDisabled}
	_ = gonvtx.Config{
		Callbacks: string(""), Output: string(""), Writer: io.Writer(nil), OutputLimit: string(""),
		AllocMin: string(""), Source: string(""), Samples: string(""), WallOutput: string(""),
	}

	_ func() http.Handler = web.Handler

	_ func() iter.Seq[gcwatch.Frame] = gcwatch.Stack{}.Frames
	_ func() (gcwatch.Frame, bool)   = gcwatch.Stack{}.Site

	_ = gcwatch.Event{Stack: gcwatch.Stack{}, WakerStack: gcwatch.Stack{}}
	_ = gcwatch.Frame{Function: string(""), File: string(""), Line: int(0)}

	// These can be compared, and be a map's keys.
	_ map[struct {
		gonvtx.Config
		gcwatch.Frame
	}]bool
)

// The compiler checks what 1f8c8c2 added to the API.
var _ = gonvtx.Config{GPU: string("")}

func TestVariables(t *testing.T) {
	names := []string{"CALLBACKS", "OUTPUT", "OUTPUT_LIMIT", "ALLOC_MIN", "SOURCE", "SAMPLES", "WALL_OUTPUT", "GPU"}
	for _, name := range names {
		t.Setenv("GO_NVTX_"+name, name)
	}
	c := gonvtx.ConfigFromEnv()
	got := []string{c.Callbacks, c.Output, c.OutputLimit, c.AllocMin, c.Source, c.Samples, c.WallOutput, c.GPU}
	for i, name := range names {
		if got[i] != name {
			t.Errorf("got %q from GO_NVTX_%s, want %q", got[i], name, name)
		}
	}
}

func TestRoute(t *testing.T) {
	response := httptest.NewRecorder()
	web.Handler().ServeHTTP(response, httptest.NewRequest(http.MethodGet, "/?seconds=0.1", nil))
	if body := response.Body.String(); response.Code != http.StatusOK || !strings.Contains(body, `"format":"gonvtx"`) {
		t.Errorf("got status %d and %.200q, want a recording", response.Code, body)
	}
}
