package recorder

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"time"

	"github.com/gonvtx/gonvtx/internal/event"
)

// endEarlier takes the recording that this process made before an exec, and reports
// whether the program had annotated anything. If so, the recording gets the
// shutdown mark that it had no chance to write: the run goes on in the next one.
func endEarlier(recording *os.File) (isWorthKeeping bool) {
	lines := bufio.NewScanner(io.NewSectionReader(recording, 0, math.MaxInt64))
	var header struct{ Args struct{ Start time.Time } }
	lines.Scan() // the opening bracket
	if !lines.Scan() || json.Unmarshal(bytes.TrimSuffix(lines.Bytes(), []byte(",")), &header) != nil {
		return false
	}
	// A quote inside a name is escaped, so these can only be keys.
	anyDomain, ourDomain := []byte(`,"cat":"`), []byte(`,"cat":"`+event.Domain+`"`)
	lanes := []byte(`,"cat":"` + event.LaneDomain + `"`)
	for !isWorthKeeping && lines.Scan() {
		line := lines.Bytes()
		isWorthKeeping = bytes.Contains(line, anyDomain) && !bytes.Contains(line, ourDomain) && !bytes.Contains(line, lanes)
	}
	if !isWorthKeeping && lines.Err() == nil {
		return false
	}

	// Without its padding, it has been closed already, or was cut off in the middle of a write.
	size, _ := recording.Seek(0, io.SeekEnd)
	tail := make([]byte, len(padding))
	end := size - int64(len(tail))
	if _, err := recording.ReadAt(tail, end); err == nil && bytes.Equal(tail, padding) {
		const mark = ",\n" + `{"name":%q,"cat":%q,"ph":"i","ts":%d,"pid":%d,"tid":0}`
		micros := time.Since(header.Args.Start).Microseconds()
		recording.WriteAt(fmt.Appendf(nil, mark, event.Shutdown.Spec().Message, event.Domain, micros, os.Getpid()), end)
	}
	return true
}
