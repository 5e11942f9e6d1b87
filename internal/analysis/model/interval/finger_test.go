package interval

import "testing"

func TestFingerFindsFromAnywhere(t *testing.T) {
	for n := range 20 {
		for at := range n + 3 {
			for want := range n + 1 {
				f := Finger{at}
				if got := f.Search(n, func(i int) bool { return i >= want }); got != want {
					t.Fatalf("among %d, from %d: got %d, want %d", n, at, got, want)
				}
			}
		}
	}
}
