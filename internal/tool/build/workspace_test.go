package build

import "testing"

func TestSettingsSurviveNewerDirectives(t *testing.T) {
	const goMod = `module example.com/app

go 1.26.1

toolchain go1.26.3

require example.com/dep v1

tool example.com/dep/cmd

ignore (
	./node_modules
)

godebug (
	panicnil=1
)

notyetinvented x
`
	f, err := parseSettings("go.mod", []byte(goMod))
	if err != nil {
		t.Fatal(err)
	}
	if f.Go.Version != "1.26.1" || f.Toolchain.Name != "go1.26.3" {
		t.Errorf("got go %s and toolchain %s, want 1.26.1 and go1.26.3", f.Go.Version, f.Toolchain.Name)
	}
	if len(f.Godebug) != 1 || f.Godebug[0].Key != "panicnil" || f.Godebug[0].Value != "1" {
		t.Errorf("got the godebug settings %v, want panicnil=1", f.Godebug)
	}
}
