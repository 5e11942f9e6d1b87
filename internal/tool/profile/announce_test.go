package profile

import (
	"bytes"
	"os"
	"strings"
	"testing"

	"github.com/gonvtx/gonvtx/internal/analysis"
	"github.com/gonvtx/gonvtx/internal/tool/console"
)

// The parent has no GPU work, and its child waits for it on a pipe.
func TestProcessesOfARunAreReadTogether(t *testing.T) {
	const stem = "../../analysis/testdata/culprits/front-end"
	var out bytes.Buffer
	j := &Job{Console: console.New(os.Stderr), Options: analysis.Options{MinGap: analysis.DefaultMinGap}}
	found, err := read(t.Context(), j.Reader(nil), []string{stem + ".json.gz", stem + ".child.json.gz"}, &out)
	if err != nil {
		t.Fatal(err)
	}
	found.Text(&out)
	lines := strings.Split(out.String(), "\n")
	if !strings.Contains(lines[1], "main.loadMetadata") || !strings.HasPrefix(lines[2], "What to do: In the other process") {
		t.Errorf("got\n%s\nwant it to open with the parent's code", &out)
	}
}
