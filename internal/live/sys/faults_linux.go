package sys

import (
	"bytes"
	"strconv"
)

// faults returns zeros if the thread has ended.
func (l *ThreadLister) faults(tid uint32) ThreadFaults { return parseFaults(l.read(tid, "stat")) }

// parseFaults reads the start of a thread's file "stat".
func parseFaults(stat []byte) (faults ThreadFaults) {
	// The fields are numbered as in proc(5). The second is the thread's name, in
	// parentheses, which may itself hold spaces and parentheses.
	const nameField, minorField, majorField, systemField = 2, 10, 12, 15
	field := nameField
	for text := range bytes.FieldsSeq(stat[bytes.LastIndexByte(stat, ')')+1:]) {
		field++
		switch field {
		case minorField:
			faults.Minor, _ = strconv.ParseInt(string(text), 10, 64)
		case majorField:
			faults.Major, _ = strconv.ParseInt(string(text), 10, 64)
		case systemField:
			ticks, _ := strconv.ParseInt(string(text), 10, 64)
			faults.System = ticks * int64(ClockTick)
			return faults
		}
	}
	return ThreadFaults{}
}
