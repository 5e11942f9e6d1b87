package load

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gonvtx/gonvtx/internal/testenv"
)

func TestLimits(t *testing.T) {
	if testing.Short() {
		t.Skip("its inputs are large")
	}
	recording := func(count int, event string) []byte {
		text := []byte(`[{"ph":"M","args":{"format":"gonvtx","version":1}}`)
		for i := range count {
			text = fmt.Appendf(text, ",\n"+event, i)
		}
		return append(text, ']')
	}
	export := func(count int, table, row string) []byte {
		return makeDatabase(t, fmt.Sprintf(`CREATE TABLE %s; WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c WHERE n < %d)
			INSERT INTO %s SELECT %s FROM c`, table, count, strings.Fields(table)[0], row))
	}
	const ranges = `NVTX_EVENTS (start, "end", eventType, globalTid)`
	for _, c := range []struct {
		content []byte
		want    string
	}{
		{recording(maxOpen+2, `{"name":"r","cat":"app","ph":"b","ts":1.000,"pid":1,"tid":1,"id":"%#x"}`), "ranges open at once"},
		{recording(maxOpen+1, `{"name":"r","cat":"app","ph":"B","ts":%d.000,"pid":1,"tid":1}`), "ranges open at once"},
		{recording(maxProcesses+1, `{"name":"GC","cat":"Go","ph":"i","ts":1.000,"pid":%d,"tid":1}`), "4096 processes"},
		{export(2*maxOpen, ranges, "n, 1e6, 60, 1"), "ranges open at once"},
		{export(maxRangeHours+1, ranges, "0, 3600e9, 60, 1"), "hours inside ranges"},
		{export(maxDevices+1, `CUPTI_ACTIVITY_KIND_KERNEL (start, "end", globalPid, deviceId)`, "0, 1, 1, n"), "1024 devices"},
		{export(1, "StringIds (id, value)", "1, zeroblob(9e6)"), "a row over the limit"},
	} {
		_, err := loadBytes(t, c.content)
		wantError(t, c.want, err, c.want)
	}
}

func TestIsReport(t *testing.T) {
	for _, c := range []struct {
		content string
		want    bool
	}{
		{string(version1(t)), true}, {string(version1(t)[:1000]), true}, {string(gzipped(version1(t))), true},
		{`{"traceEvents": ` + string(version1(t)) + "}", true}, {string(contentOf(t, testenv.Export(t, "mixed"))), true},
		{"NVIDIA Tegra Profiler Report", true}, {"go 1.26 trace\x00\x00\x00", true},
		{"", false}, {"The GPU was idle", false}, {"[1]", false}, {`{"version": 1, "verdict": ""}`, false},
		{string(gzipped([]byte("\x0a\x04"))), false},
	} {
		path := filepath.Join(t.TempDir(), "file")
		must(t, os.WriteFile(path, []byte(c.content), 0o666))
		if got := IsReport(path); got != c.want {
			t.Errorf("%.40q: got %t, want %t", c.content, got, c.want)
		}
	}
}

func TestFindingsInAnyOrder(t *testing.T) {
	for _, text := range []string{
		`{"version": 1.0, "source": "trace", "verdict": ""}`,
		`{"mine": {"traceEvents": 1}, "gaps": [` + strings.Repeat("{},", 1<<20),
		strings.Repeat("\n", 1000) + `{"totals": {}}`,
	} {
		_, err := loadBytes(t, []byte(text))
		wantError(t, text[:20], err, "only gonvtx diff reads that")
	}
}
