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
		{"-bench Infer --run=a=b -v -count 2", "", "-test.bench=Infer -test.run=a=b -test.v -test.count=2 -test.outputdir=WD"},
		{"-test.run X -test.short=false", "", "-test.run=X -test.short=false -test.outputdir=WD"},
		{"-race -tags cuda -vet all -benchmem", "-race -tags=cuda -vet=all", "-test.benchmem -test.outputdir=WD"},
		{"-model big -v", "", "-test.v -test.outputdir=WD -model big"},
		{"-run -v", "", "-test.run=-v -test.outputdir=WD"},
		{"-v -args -v -race x", "", "-test.v -test.outputdir=WD -v -race x"},
		{"-v -- -v", "", "-test.v -test.outputdir=WD -- -v"},
		{"-coverprofile c.out -outputdir out", "-cover", "-test.outputdir=WD/out -test.coverprofile=WD/out/c.out"},
	} {
		build, binary, err := SplitTestFlags(strings.Fields(c.args))
		if err != nil {
			t.Fatal(err)
		}
		want := [2]string{c.build, "-test.paniconexit0 -test.timeout=10m0s " + strings.ReplaceAll(filepath.FromSlash(c.binary), "WD", wd)}
		if got := [2]string{strings.Join(build, " "), strings.Join(binary, " ")}; got != want {
			t.Errorf("%s: got %q, want %q", c.args, got, want)
		}
	}
}
