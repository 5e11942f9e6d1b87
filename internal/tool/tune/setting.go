package tune

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/gonvtx/gonvtx/internal/live/capture"
)

// The variables that tune sets.
const (
	gcPercentVariable = "GOGC"
	limitVariable     = "GOMEMLIMIT"
	procsVariable     = "GOMAXPROCS"
)

// A setting holds the variables that differ from the user's environment. The baseline's is empty.
type setting map[string]string

func (s setting) String() string {
	return cmp.Or(strings.Join(s.assignments(), " "), "baseline")
}

// assignments returns NAME=VALUE for each variable, in order of name.
func (s setting) assignments() (list []string) {
	for _, name := range slices.Sorted(maps.Keys(s)) {
		list = append(list, name+"="+s[name])
	}
	return list
}

// with returns the variables of both settings. Where both have one, it takes other's.
func (s setting) with(other setting) setting {
	both := setting{}
	maps.Copy(both, s)
	maps.Copy(both, other)
	return both
}

// isRoomierThan reports whether s lets the heap grow further than other does.
func (s setting) isRoomierThan(other setting) bool {
	percent, _ := strconv.Atoi(s[gcPercentVariable])
	otherPercent, _ := strconv.Atoi(other[gcPercentVariable])
	limit, _ := capture.ParseSize(s[limitVariable])
	otherLimit, _ := capture.ParseSize(other[limitVariable])
	return cmp.Or(cmp.Compare(percent, otherPercent), cmp.Compare(limit, otherLimit)) > 0
}

func gcPercent(percent int) setting { return setting{gcPercentVariable: strconv.Itoa(percent)} }
func maxProcs(count int) setting    { return setting{procsVariable: strconv.Itoa(count)} }

// memoryLimit rounds down to whole MiB.
func memoryLimit(bytes uint64) setting {
	return setting{limitVariable: fmt.Sprintf("%dMiB", max(bytes>>20, 1))}
}
