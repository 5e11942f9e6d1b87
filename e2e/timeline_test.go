//go:build linux && cgo

package e2e

import (
	"cmp"
	"database/sql"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	_ "modernc.org/sqlite"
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

func (tl *timeline) readExport(t *testing.T, path string) {
	db, err := sql.Open("sqlite", path)
	check(t, err)
	defer db.Close()
	each := func(query string, scan func(*sql.Rows) error) {
		rows, err := db.Query(query)
		if err != nil && strings.Contains(err.Error(), "no such table") {
			return
		}
		check(t, err)
		for rows.Next() {
			check(t, scan(rows))
		}
		check(t, rows.Err())
	}
	each(`WITH
		named AS (SELECT *, coalesce(text, (SELECT value FROM StringIds WHERE id = textId), '') AS message, globalTid >> 24 & 0xffffff AS pid FROM NVTX_EVENTS),
		domains AS MATERIALIZED (SELECT DISTINCT pid, domainId, message FROM named WHERE eventType = 75),
		categories AS MATERIALIZED (SELECT DISTINCT pid, domainId, category, message FROM named WHERE eventType = 33)
		SELECT e.eventType, coalesce(d.message, ''), e.message, e.start, coalesce(e."end", iif(e.eventType = 34, e.start, 0)), e.pid, e.globalTid & 0xffffff,
			coalesce(e.category, 0), coalesce(e.color, 0), coalesce(c.message, ''), coalesce(e.jsonText, '{}'),
			coalesce(uint64Value, int64Value, doubleValue, uint32Value, int32Value, floatValue, 0),
			CASE WHEN uint64Value NOT NULL THEN 'uint64' WHEN int64Value NOT NULL THEN 'int64' WHEN doubleValue NOT NULL THEN 'double'
				WHEN uint32Value NOT NULL THEN 'uint32' WHEN int32Value NOT NULL THEN 'int32' WHEN floatValue NOT NULL THEN 'float' ELSE '' END
		FROM named e LEFT JOIN domains d USING (pid, domainId) LEFT JOIN categories c USING (pid, domainId, category)
		WHERE e.eventType IN (34, 59, 60)`, func(rows *sql.Rows) error {
		var e event
		var eventType int
		var fields []byte
		err := rows.Scan(&eventType, &e.domain, &e.message, &e.start, &e.end, &e.pid, &e.tid, &e.category, &e.color, &e.categoryName, &fields, &e.payload, &e.payloadType)
		e.kind = map[int]kind{34: mark, 59: pushPop, 60: startEnd}[eventType]
		if len(fields) > 2 {
			err = cmp.Or(err, json.Unmarshal(fields, &e.fields))
		}
		tl.events = append(tl.events, e)
		return err
	})
	each(`SELECT globalTid & 0xffffff, value FROM ThreadNames JOIN StringIds ON id = nameId ORDER BY priority DESC`, func(rows *sql.Rows) error {
		var tid int64
		var name string
		err := rows.Scan(&tid, &name)
		tl.threads[tid] = name
		return err
	})
	each(`SELECT data FROM GENERIC_EVENTS`, func(rows *sql.Rows) error {
		var data []byte
		var samples map[string]json.Number
		if err := rows.Scan(&data); err != nil || json.Unmarshal(data, &samples) != nil {
			return err
		}
		for name, text := range samples {
			value, _ := text.Float64()
			tl.counters[name] = append(tl.counters[name], value)
		}
		return nil
	})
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
