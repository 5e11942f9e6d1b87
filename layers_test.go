package gonvtx_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/gonvtx/gonvtx/internal/testenv"
)

const module = "github.com/gonvtx/gonvtx"

// layers says what the packages at or under each path may import from this
// module, besides those under the same path. The longest path counts.
var layers = map[string][]string{
	"internal/event":                 {},
	"internal/live/sys":              {},
	"internal/live/sink":             {"internal/event", "internal/live/sys"},
	"internal/live/source":           {"internal/event", "internal/live/sys"},
	"internal/live/capture":          {"internal/event", "internal/live/sys", "internal/live/sink"},
	"internal/live/capture/timeline": {"internal/event", "internal/live"},

	"nvtx":    {"internal/event", "internal/live"},
	"threads": {"internal/event", "internal/live"},
	"gcwatch": {"internal/event", "internal/live/sys", "internal/live/source"},
	"hooks":   {"internal/event", "internal/live", "threads", "."},
	".":       {"internal/live", "hooks"},

	"internal/analysis/words":      {"internal/event"},
	"internal/analysis/samples":    {},
	"internal/analysis/model":      {"internal/event"},
	"internal/analysis/load":       {"internal/event", "internal/analysis/model"},
	"internal/analysis/profile":    {"internal/event", "internal/analysis/model", "internal/analysis/words"},
	"internal/analysis/attribute":  {"internal/event", "internal/analysis/model", "internal/analysis/profile"},
	"internal/analysis/coverage":   {"internal/event", "internal/analysis/model", "internal/analysis/profile", "internal/analysis/words", "internal/analysis/attribute"},
	"internal/analysis/bottleneck": {"internal/event", "internal/analysis/profile"},
	"internal/analysis/advice":     {"internal/event", "internal/analysis/model", "internal/analysis/profile", "internal/analysis/words", "internal/analysis/bottleneck"},
	"internal/analysis/verdict":    {"internal/event", "internal/analysis/model", "internal/analysis/profile", "internal/analysis/words", "internal/analysis/bottleneck", "internal/analysis/advice"},
	"internal/analysis":            {"internal/event"},
	"internal/analysis/runs":       {"internal/event", "internal/analysis"},
	"internal/analysis/baseline":   {"internal/event", "internal/analysis"},
	"internal/analysis/ranks":      {"internal/event", "internal/analysis/profile", "internal/analysis/words", "internal/analysis/render", "internal/analysis/runs"},
	"internal/analysis/diff":       {"internal/analysis/profile", "internal/analysis/words", "internal/analysis/render", "internal/analysis/runs", "internal/analysis/samples"},
	"internal/analysis/gate":       {"internal/analysis/profile", "internal/analysis/runs", "internal/analysis/diff"},

	"internal/tool":    {"internal/event", "internal/live", "internal/analysis", "nvtx", "."},
	"cmd":              {"internal/event", "internal/live", "internal/analysis", "internal/tool"},
	"internal/testenv": {"internal/tool"},
	"examples":         {".", "nvtx", "threads", "gcwatch", "hooks"},
	"bench":            {},
	"e2e":              {},
	"released":         {},
}

func isUnder(pkg, path string) bool { return pkg == path || strings.HasPrefix(pkg, path+"/") }

func inModule(path string) (pkg string, ok bool) {
	if path == module {
		return ".", true
	}
	return strings.CutPrefix(path, module+"/")
}

func TestImportsPointOneWay(t *testing.T) {
	for line := range strings.Lines(testenv.Run(t, "", "go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...")) {
		paths := strings.Fields(line)
		pkg, _ := inModule(paths[0])
		layer := ""
		for path := range layers {
			if isUnder(pkg, path) && len(path) > len(layer) {
				layer = path
			}
		}
		if layer == "" {
			t.Errorf("got the package %s, want it in one of the layers", pkg)
		}
		for _, path := range paths[1:] {
			imported, ours := inModule(path)
			if ours && !isUnder(imported, layer) && !slices.ContainsFunc(layers[layer], func(allowed string) bool { return isUnder(imported, allowed) }) {
				t.Errorf("got an import of %s in %s, want only %q", imported, pkg, layers[layer])
			}
		}
	}
}

func TestLibraryIsLight(t *testing.T) {
	for packages, banned := range map[string][]string{
		"./nvtx ./threads":    {"net", module + "/internal/live/source"},
		". ./hooks ./gcwatch": {"net", "runtime/pprof"},
	} {
		for line := range strings.Lines(testenv.Run(t, "", "go", append([]string{"list", "-deps", "-f", "{{.ImportPath}} {{.Standard}}"}, strings.Fields(packages)...)...)) {
			path, standard, _ := strings.Cut(strings.TrimSpace(line), " ")
			if slices.Contains(banned, path) || standard != "true" && !isUnder(path, module) && !isUnder(path, "golang.org/x/sys") {
				t.Errorf("got %s under %s, want no module but x/sys, and none of %q", path, packages, banned)
			}
		}
	}
}
