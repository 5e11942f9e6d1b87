package load

import (
	"cmp"
	"strconv"
	"strings"
)

// readIsWindow reports whether nsys ended the capture where the user had asked
// it to. An export does not hold nsys's flags, so this goes by their traces.
// The export of a capture that nsys stop ended looks like that of a killed program, so it is no window.
func readIsWindow(db *database) (bool, error) {
	var ranOutOfTime, rangeEnded bool
	// nsys --duration takes whole seconds, and a capture that it ends has exactly that length here.
	// Any other has the length that was measured, which is whole seconds once in a thousand.
	settingsErr := db.scan("META_DATA_CAPTURE", "name value", func(r row) {
		if string(r.Text(0)) == "RUN_DURATION_MS" {
			millis, _ := strconv.Atoi(string(r.Text(1)))
			ranOutOfTime = millis > 0 && millis%1000 == 0
		}
	})
	messagesErr := db.scan("DIAGNOSTIC_EVENT", "text", func(r row) {
		text := string(r.Text(0))
		if strings.HasPrefix(text, "Stopping the profiling session ") ||
			strings.HasPrefix(text, "Profiling stopped due to cudaProfilerStop") {
			rangeEnded = true
		}
	})
	return ranOutOfTime || rangeEnded, cmp.Or(settingsErr, messagesErr)
}
