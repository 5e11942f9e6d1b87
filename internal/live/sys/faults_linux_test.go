package sys

import "testing"

func TestFaultsOfAThreadWithAnOddName(t *testing.T) {
	const stat = "4711 (a) b (c 1) R 4700 4711 4700 0 -1 4194368 1234 7 56 8 900 31 0 0 20 0 6 0"
	want := ThreadFaults{Minor: 1234, Major: 56, System: 310e6}
	if got := parseFaults([]byte(stat)); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
