//go:build linux && cgo

package e2e

import (
	"cmp"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/gonvtx/gonvtx/internal/testenv"
)

// These readers share no code with the command's, so that neither can hide the other's mistake.

type kind string

const (
	mark     kind = "mark"
	pushPop  kind = "push/pop"
	startEnd kind = "start/end"
)

type event struct {
	kind            kind
	domain, message string
	start, end      int64 // end is 0 for a range that never ended
	pid, tid        int64
	category, color int64
	categoryName    string
	payload         float64
	payloadType     string // only from nsys
	fields          map[string]json.RawMessage
}

// field returns a named field, or the plain payload if there are none.
func (e event) field(name string) int64 {
	raw, ok := e.fields[name]
	if !ok {
		return int64(e.payload)
	}
	n, _ := strconv.ParseInt(string(raw), 10, 64)
	return n
}

func (e event) forced() bool { return e.category == 2 || string(e.fields["forced"]) == "1" }

func (e event) reason() string { return strings.Trim(string(e.fields["reason"]), `"`) }

func (e event) inside(outer event) bool { return outer.start <= e.start && e.end <= outer.end }

type timeline struct {
	events   []event // in order of start
	threads  map[int64]string
	counters map[string][]float64
}

func (tl timeline) named(message string) (found []event) {
	for _, e := range tl.events {
		if e.message == message {
			found = append(found, e)
		}
	}
	return found
}

func (b tool) read(t *testing.T, path string) timeline {
	t.Helper()
	tl := timeline{threads: map[int64]string{}, counters: map[string][]float64{}}
	if b.isRecorder() {
		tl.readRecording(t, path)
	} else {
		export := filepath.Join(t.TempDir(), "run.sqlite")
		check(t, b.nsys.Export(t.Context(), path, export))
		tl.readExport(t, export)
	}
	slices.SortStableFunc(tl.events, func(a, b event) int { return cmp.Compare(a.start, b.start) })
	return tl
}

// rowsOf runs a query on a table, if the export has it: nsys leaves out empty ones.
func rowsOf[Row any](t *testing.T, path, table, query string) []Row {
	t.Helper()
	if len(testenv.SQL(t, path, "SELECT 1 FROM sqlite_schema WHERE name = '"+table+"'")) == 0 {
		return nil
	}
	return testenv.Query[Row](t, path, query)
}

func (tl *timeline) readExport(t *testing.T, path string) {
	for _, r := range rowsOf[struct {
		Type                                               int
		Domain, Message, CategoryName, Fields, PayloadType string
		Start, End, PID, TID, Category, Color              int64
		Payload                                            float64
	}](t, path, "NVTX_EVENTS", `WITH
		named AS (SELECT *, coalesce(text, (SELECT value FROM StringIds WHERE id = textId), '') AS message, globalTid >> 24 & 0xffffff AS pid FROM NVTX_EVENTS),
		domains AS MATERIALIZED (SELECT DISTINCT pid, domainId, message FROM named WHERE eventType = 75),
		categories AS MATERIALIZED (SELECT DISTINCT pid, domainId, category, message FROM named WHERE eventType = 33)
		SELECT e.eventType AS Type, d.message AS Domain, e.message AS Message, e.start AS Start, coalesce(e."end", iif(e.eventType = 34, e.start, 0)) AS "End",
			e.pid AS PID, e.globalTid & 0xffffff AS TID, e.category AS Category, e.color AS Color, c.message AS CategoryName, e.jsonText AS Fields,
			coalesce(uint64Value, int64Value, doubleValue, uint32Value, int32Value, floatValue) AS Payload,
			CASE WHEN uint64Value NOT NULL THEN 'uint64' WHEN int64Value NOT NULL THEN 'int64' WHEN doubleValue NOT NULL THEN 'double'
				WHEN uint32Value NOT NULL THEN 'uint32' WHEN int32Value NOT NULL THEN 'int32' WHEN floatValue NOT NULL THEN 'float' END AS PayloadType
		FROM named e LEFT JOIN domains d USING (pid, domainId) LEFT JOIN categories c USING (pid, domainId, category)
		WHERE e.eventType IN (34, 59, 60)`) {
		e := event{
			kind: map[int]kind{34: mark, 59: pushPop, 60: startEnd}[r.Type], domain: r.Domain, message: r.Message,
			start: r.Start, end: r.End, pid: r.PID, tid: r.TID, category: r.Category, color: r.Color,
			categoryName: r.CategoryName, payload: r.Payload, payloadType: r.PayloadType,
		}
		if len(r.Fields) > 2 {
			check(t, json.Unmarshal([]byte(r.Fields), &e.fields))
		}
		tl.events = append(tl.events, e)
	}
	for _, r := range rowsOf[struct {
		TID   int64
		Value string
	}](t, path, "ThreadNames", `SELECT globalTid & 0xffffff AS TID, value FROM ThreadNames JOIN StringIds ON id = nameId ORDER BY priority DESC`) {
		tl.threads[r.TID] = r.Value
	}
	for _, r := range rowsOf[struct{ Data string }](t, path, "GENERIC_EVENTS", `SELECT data FROM GENERIC_EVENTS`) {
		var samples map[string]json.Number
		if json.Unmarshal([]byte(r.Data), &samples) != nil {
			continue
		}
		for name, text := range samples {
			value, _ := text.Float64()
			tl.counters[name] = append(tl.counters[name], value)
		}
	}
}

func (tl *timeline) readRecording(t *testing.T, path string) {
	content, err := os.ReadFile(path)
	check(t, err)
	var lines []struct {
		Name, Cat, Ph, ID string
		TS                float64
		PID, TID          int64
		Args              map[string]json.RawMessage
	}
	check(t, json.Unmarshal(content, &lines))
	type stack struct {
		tid    int64
		domain string
	}
	starts, ends, pushed := map[string]int{}, map[string]int64{}, map[stack][]int{}
	for _, l := range lines {
		e := event{message: l.Name, domain: l.Cat, start: int64(math.Round(l.TS * 1000)), pid: l.PID, tid: l.TID, fields: l.Args}
		if e.domain == "default" {
			e.domain = ""
		}
		var color, name string
		json.Unmarshal(l.Args["color"], &color)
		json.Unmarshal(l.Args["category"], &e.category)
		json.Unmarshal(l.Args["category_name"], &e.categoryName)
		json.Unmarshal(l.Args["payload"], &e.payload)
		e.color, _ = strconv.ParseInt(strings.TrimPrefix(color, "#"), 16, 64)
		on := stack{l.TID, l.Cat}
		switch l.Ph {
		case "i":
			e.kind, e.end = mark, e.start
		case "b":
			e.kind, starts[l.ID] = startEnd, len(tl.events)
		case "e":
			if _, twice := ends[l.ID]; twice {
				t.Errorf("range %q ends twice", l.Name)
			}
			ends[l.ID] = e.start
		case "B":
			e.kind, pushed[on] = pushPop, append(pushed[on], len(tl.events))
		case "E":
			top := len(pushed[on]) - 1
			tl.events[pushed[on][top]].end, pushed[on] = e.start, pushed[on][:top]
		case "C":
			check(t, json.Unmarshal(l.Args["value"], &e.payload))
			tl.counters[l.Name] = append(tl.counters[l.Name], e.payload)
		case "M":
			if json.Unmarshal(l.Args["name"], &name); l.Name == "thread_name" {
				tl.threads[l.TID] = name
			}
		}
		if e.kind != "" {
			tl.events = append(tl.events, e)
		}
	}
	for id, i := range starts {
		tl.events[i].end = ends[id]
	}
}
