package load

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
)

// A session is what an export says about the capture as a whole.
type session struct {
	shift    int64 // that --ts-normalize and --ts-shift added to every time
	duration int64 // 0 if unknown
	stopTime int64
}

func (s *session) spanOf(r row) interval.Span {
	return interval.Span{Start: r.Int(0) - s.shift, End: r.Int(1) - s.shift}
}

// endsOpenRange reports whether nsys made this end up. nsys 2026.1 ends an open
// range at stopTime, which is on another clock and can be the machine's uptime.
func (s *session) endsOpenRange(end int64) bool {
	return s.stopTime > s.duration && end >= s.stopTime
}

func readSession(db *database) (s session, err error) {
	facts := map[string]string{}
	note := func(r row) { facts[string(r.Text(0))] = string(r.Text(1)) }
	err = cmp.Or(
		db.scan("META_DATA_EXPORT", "name value", note),
		db.scan("EXPORT_META_DATA", "name value", note), // its name in older versions
		db.scan("ANALYSIS_DETAILS", "duration? stopTime?", func(r row) { s.duration, s.stopTime = min(r.Int(0), maxTime-1), r.Int(1) }),
	)
	if facts["EXPORT_PARAM_TIMES_TO_EXPORT"] != "" {
		return s, errors.New("was exported with --times, which parts kernels from their launches and goroutines from their stacks; export all of it, and use gonvtx stalls --from and --to")
	}
	total, known := facts["EXPORT_CONFIG_TIME_SHIFT"]
	if !known && facts["EXPORT_PARAM_TIME_NORMALIZE"] == "true" {
		return s, errors.New("was exported with --ts-normalize, and does not say by how much; export it without")
	}
	s.shift, _ = strconv.ParseInt(total, 10, 64)
	s.stopTime -= s.shift
	return s, err
}

// Values of DIAGNOSTIC_EVENT.severity.
const severityWarning, severityError = 2, 3

// maxWarnings is far more than a report shows.
const maxWarnings = 1000

func readWarnings(db *database) (warnings []model.Warning, err error) {
	err = db.scan("DIAGNOSTIC_EVENT", "severity text globalPid?", func(r row) {
		if severity := r.Int(0); severity != severityWarning && severity != severityError || len(warnings) == maxWarnings {
			return
		}
		w := model.Warning{PID: pidOf(r.Int(2)), Text: strings.Join(strings.Fields(string(r.Text(1))), " "), IsError: r.Int(0) == severityError}
		if !slices.Contains(warnings, w) {
			warnings = append(warnings, w)
		}
	})
	return warnings, err
}
