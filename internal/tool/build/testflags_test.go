package build

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestSplitTestFlags(t *testing.T) {
	wd := t.TempDir()
	t.Chdir(wd)
	for _, c := range []struct{ args, build, binary string }{
		{"-bench Infer --run=a=b -v -count 2", "", "-test.bench=Infer -test.run=a=b -test.v -test.count=2"},
		{"-test.run X -test.short=false", "", "-test.run=X -test.short=false"},
		{"-race -tags cuda -vet all -benchmem", "-race -tags=cuda -vet=all", "-test.benchmem"},
		{"-model big -v", "", "-test.v -model big"},
		{"-run -v", "", "-test.run=-v"},
		{"-v -args -v -race x", "", "-test.v -v -race x"},
		{"-v -- -v", "", "-test.v -- -v"},
		{"-coverprofile c.out -outputdir out", "-cover", "-test.coverprofile=c.out -test.outputdir=" + filepath.Join(wd, "out")},
	} {
		build, binary, err := SplitTestFlags(strings.Fields(c.args))
		if err != nil {
			t.Fatal(err)
		}
		want := [2]string{c.build, "-test.paniconexit0 -test.timeout=10m0s -test.outputdir=" + wd + " " + c.binary}
		if got := [2]string{strings.Join(build, " "), strings.Join(binary, " ")}; got != want {
			t.Errorf("%s: got %q, want %q", c.args, got, want)
		}
	}
}
