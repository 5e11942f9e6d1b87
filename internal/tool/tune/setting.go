package tune

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
)

// The variables that tune sets.
const (
	gcPercentVariable = "GOGC"
	limitVariable     = "GOMEMLIMIT"
	procsVariable     = "GOMAXPROCS"
)

// A setting holds the variables that differ from the user's environment. The baseline's is empty.
type setting map[string]string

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

// changesHeap reports whether the setting changes when the GC runs.
func (s setting) changesHeap() bool { return s[gcPercentVariable] != "" || s[limitVariable] != "" }

func gcPercent(percent int) setting { return setting{gcPercentVariable: strconv.Itoa(percent)} }
func maxProcs(count int) setting    { return setting{procsVariable: strconv.Itoa(count)} }

// memoryLimit rounds down to whole MiB.
func memoryLimit(bytes uint64) setting {
	return setting{limitVariable: fmt.Sprintf("%dMiB", max(bytes>>20, 1))}
}
