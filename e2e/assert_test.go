//go:build linux && cgo

package e2e

import (
	"cmp"
	"strings"
	"testing"
)

// These print what they got and what they wanted, which a comparison passed to equal cannot.

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func bounded[T cmp.Ordered](t *testing.T, ok bool, what string, got T, relation string, bound T) {
	t.Helper()
	if !ok {
		t.Errorf("%s: got %v, want %s %v", what, got, relation, bound)
	}
}

func above[T cmp.Ordered](t *testing.T, what string, got, bound T) {
	t.Helper()
	bounded(t, got > bound, what, got, "more than", bound)
}

func below[T cmp.Ordered](t *testing.T, what string, got, bound T) {
	t.Helper()
	bounded(t, got < bound, what, got, "less than", bound)
}

func atLeast[T cmp.Ordered](t *testing.T, what string, got, bound T) {
	t.Helper()
	bounded(t, got >= bound, what, got, "at least", bound)
}

func atMost[T cmp.Ordered](t *testing.T, what string, got, bound T) {
	t.Helper()
	bounded(t, got <= bound, what, got, "at most", bound)
}

// within includes both ends.
func within[T cmp.Ordered](t *testing.T, what string, got, least, most T) {
	t.Helper()
	if !(got >= least && got <= most) {
		t.Errorf("%s: got %v, want %v to %v", what, got, least, most)
	}
}

func inside(t *testing.T, what string, inner, outer event) {
	t.Helper()
	if !inner.inside(outer) {
		t.Errorf("%s: got %q from %d to %d, want it inside %q, from %d to %d", what, inner.message, inner.start, inner.end, outer.message, outer.start, outer.end)
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(strings.Join(strings.Fields(text), " "), part) {
			t.Errorf("%q is missing from:\n%.3000s", part, text)
		}
	}
}

func count(events []event, match func(event) bool) (n int) {
	for _, e := range events {
		if match(e) {
			n++
		}
	}
	return n
}
