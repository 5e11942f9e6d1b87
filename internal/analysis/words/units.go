// Package words formats quantities for people, to three digits or so.
package words

import (
	"fmt"
	"strconv"
)

// Duration formats nanoseconds.
func Duration(ns int64) string {
	switch v := float64(ns); {
	case v < 1000:
		return strconv.FormatInt(ns, 10) + " ns"
	case v < 999.5e3:
		return digits(v/1e3) + " µs"
	case v < 999.5e6:
		return digits(v/1e6) + " ms"
	default:
		return digits(v/1e9) + " s"
	}
}

// Bytes formats a size in the units of GOMEMLIMIT.
func Bytes(n uint64) string {
	if n < 1024 {
		return strconv.FormatUint(n, 10) + " B"
	}
	v, units := float64(n)/1024, []string{"KiB", "MiB", "GiB", "TiB"}
	for ; v >= 1023.5 && len(units) > 1; units = units[1:] {
		v /= 1024
	}
	return digits(v) + " " + units[0]
}

// Percent formats part as a share of whole.
func Percent(part, whole int64) string {
	share := 100 * float64(part) / float64(max(whole, 1))
	if part > 0 && share < 0.05 {
		return "<0.1%"
	}
	return fmt.Sprintf("%.1f%%", share)
}

// Count formats n with its noun, which takes an "s" in the plural.
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return strconv.Itoa(n) + " " + noun + "s"
}

// Number formats a count with commas between its thousands.
func Number(n int64) string {
	if n < 1000 {
		return strconv.FormatInt(n, 10)
	}
	return fmt.Sprintf("%s,%03d", Number(n/1000), n%1000)
}

// Waits completes "it waited", given the number of waits and their whole length.
func Waits(count, ns int64) string {
	switch count {
	case 0:
		return "again and again"
	case 1:
		return "once, for " + Duration(ns)
	}
	return fmt.Sprintf("%s times, for %s each", Number(count), Duration(ns/count))
}

func digits(v float64) string {
	decimals := 0
	if v < 9.995 {
		decimals = 2
	} else if v < 99.95 {
		decimals = 1
	}
	return strconv.FormatFloat(v, 'f', decimals, 64)
}
