package nsys

import (
	"slices"
	"testing"
)

// A script that stands for nsys may put a folder of its own before the PATH that it was given.
func TestProgramKeepsItsPath(t *testing.T) {
	t.Setenv("PATH", "/opt/nsys/bin:/usr/bin")
	if got, want := AddTo([]string{"PATH=/home/me/bin"}), "PATH=/home/me/bin"; !slices.Contains(got, want) {
		t.Errorf("got an environment without %s", want)
	}
}
