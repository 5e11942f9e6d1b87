package trial

import (
	"fmt"
	"math"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/gonvtx/gonvtx/internal/analysis/words"
)

// A Metric is a figure that the program prints. The zero Metric stands for the run's time.
type Metric struct {
	// Pattern finds the figure, with its first group if it has one. Its last match counts.
	Pattern        *regexp.Regexp
	HigherIsBetter bool
}

// eachLine makes ^ and $ match at each line, as they do in grep.
const eachLine = "(?m)"

// SetPattern compiles the user's pattern.
func (m *Metric) SetPattern(text string) (err error) {
	// First as it is, so that an error quotes only what the user wrote.
	if _, err := regexp.Compile(text); err != nil {
		return err
	}
	m.Pattern, err = regexp.Compile(eachLine + text)
	return err
}

// benchmarkTime finds the result of each Go benchmark. A benchmark's own output can part it from the name.
var benchmarkTime = regexp.MustCompile(`([\d.]+) ns/op`)

// IsTime reports whether the metric is the run's time.
func (m Metric) IsTime() bool { return m.Pattern == nil }

// Heading names the metric in a table.
func (m Metric) Heading() string {
	switch m.Pattern {
	case nil:
		return "time"
	case benchmarkTime:
		return "ns/op"
	}
	return "metric"
}

// Format returns the middle of some runs' figures, in words.
func (m Metric) Format(runs ...Run) string {
	if m.IsTime() {
		return words.Duration(int64(Series(runs).Time()))
	}
	// Four digits, or all that come before the point.
	figure := Series(runs).Figure()
	decimals := 3 - int(math.Floor(math.Log10(figure)))
	return strconv.FormatFloat(figure, 'f', max(decimals, 0), 64)
}

// cost returns a measure of a run of which less is better.
func (m Metric) cost(r Run) float64 {
	switch {
	case m.IsTime():
		return r.Time.Seconds()
	case m.HigherIsBetter:
		return 1 / r.Figure
	}
	return r.Figure
}

// readFrom returns the figure in a run's output, or 0 if the metric is the time.
func (m Metric) readFrom(output *os.File) (float64, error) {
	if m.IsTime() {
		return 0, nil
	}
	text, err := os.ReadFile(output.Name())
	if err != nil {
		return 0, err
	}
	return m.find(string(text))
}

func (m Metric) find(text string) (float64, error) {
	matches := m.Pattern.FindAllStringSubmatch(text, -1)
	if len(matches) == 0 {
		return 0, fmt.Errorf("printed nothing that matches %s", strings.TrimPrefix(m.Pattern.String(), eachLine))
	}
	if m.Pattern != benchmarkTime {
		matches = matches[len(matches)-1:]
	}
	// Several benchmarks count by their geometric mean, so that the slowest does not decide alone.
	mean := 1.0
	for _, match := range matches {
		figure, err := parseFigure(match[min(1, len(match)-1)])
		if err != nil {
			return 0, err
		}
		mean *= math.Pow(figure, 1/float64(len(matches)))
	}
	return mean, nil
}

const (
	// durationText is a duration as Go prints it.
	durationText = `(?:[\d.]+(?:[nuµm]?s|m|h))+\b`
	// numberText may have commas between its thousands, and an exponent.
	numberText = `(?:\d+(?:,\d{3})*(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d+)?`
)

var figureText = regexp.MustCompile(`-?(?:` + durationText + `|` + numberText + `)`)

// parseFigure reads the one number in text. It gives a duration in seconds, since its unit can differ between runs.
func parseFigure(text string) (float64, error) {
	found := figureText.FindAllString(text, -1)
	if len(found) != 1 {
		return 0, fmt.Errorf("printed %.80q, and --metric needs one number there; put ( ) around the number", text)
	}
	figure, err := strconv.ParseFloat(strings.ReplaceAll(found[0], ",", ""), 64)
	if err != nil {
		var duration time.Duration
		duration, err = time.ParseDuration(found[0])
		figure = duration.Seconds()
	}
	if err != nil || figure <= 0 {
		return 0, fmt.Errorf("printed %.80q, and --metric needs a number above 0", found[0])
	}
	return figure, nil
}
