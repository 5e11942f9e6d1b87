package build

import (
	"context"
	"os/exec"
	"slices"
	"strings"
)

// A CgoState says whether go builds with cgo here, and if not, whether it could.
type CgoState struct {
	Enabled     bool
	Compiler    string // as go env CC gives it
	HasCompiler bool
}

// Cgo asks go about cgo.
func Cgo(ctx context.Context) (CgoState, error) {
	settings, err := queryOne[goSettings](&goCommand{ctx: ctx}, "env", "-json", "CGO_ENABLED", "CC")
	state := CgoState{Enabled: settings.CGO_ENABLED == "1", Compiler: settings.CC}
	if word := goflagsWord.FindStringSubmatch(settings.CC); word != nil {
		_, lookErr := exec.LookPath(word[1] + word[2] + word[3])
		state.HasCompiler = lookErr == nil
	}
	return state, err
}

// turnCgoOn keeps the standard library as it is without cgo, which would
// otherwise have it look up hosts and users through C.
func (j *job) turnCgoOn() {
	tags := strings.FieldsFunc(j.flagValue("tags"), func(r rune) bool { return r == ',' || r == ' ' })
	j.flags = append(j.flags, "-tags="+strings.Join(append(tags, "netgo", "osusergo"), ","))
	j.env = append(j.env, "CGO_ENABLED=1")
}

// swappedByCgo returns the program's packages that have other files with cgo than without.
func (j *job) swappedByCgo(withCgo []goPackage) (paths []string, err error) {
	g := j.goCommand
	g.env = append(slices.Clone(g.env), "CGO_ENABLED=0")
	g.flags = append(slices.Clone(g.flags), "-e") // it may not build that way at all
	without, err := g.dependencies(j.Targets)
	for _, p := range withCgo {
		i := slices.IndexFunc(without, func(q goPackage) bool { return q.ImportPath == p.ImportPath })
		if i < 0 || p.Module == nil || p.Module.Path == libraryPath {
			continue
		}
		path, _, _ := strings.Cut(p.ImportPath, " ") // a test's variant of it
		if len(p.CgoFiles) > 0 || !slices.Equal(p.GoFiles, without[i].GoFiles) && !strings.HasSuffix(path, ".test") {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths), err
}
