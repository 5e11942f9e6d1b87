// Package doctor checks what a machine can do for gonvtx, and says how to mend what it cannot.
//
// [Examine] returns a [Check] for each of Go, the patches, cgo, nsys, the GPU driver and CUPTI. It tries a feature
// where it can, and does not go by a version. To learn what nsys supports, it runs this very command under nsys,
// and reads the report (probe.go). A failed check is a finding and no error, so the command's exit status stays 0.
package doctor

import (
	"context"
	"fmt"
	"go/version"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/gonvtx/gonvtx/internal/analysis/words"
	"github.com/gonvtx/gonvtx/internal/tool/build"
	"github.com/gonvtx/gonvtx/internal/tool/nsys"
)

// A Check is one thing looked at. Fix is empty if all is well.
type Check struct{ Name, Found, Fix string }

// Examine runs every check. nsysPath, if not empty, names the nsys to try.
func Examine(ctx context.Context, nsysPath string) []Check {
	checks := []Check{checkGo(ctx)}
	// Both ask the go command.
	if checks[0].Fix == "" {
		checks = append(checks, checkPatches(ctx), checkCgo(ctx))
	}
	return slices.Concat(checks, checkNsys(ctx, nsysPath), []Check{checkDriver(ctx), checkCUPTI()})
}

// Write prints the checks as a table.
func Write(w io.Writer, checks []Check) {
	for _, c := range checks {
		if c.Fix == "" {
			fmt.Fprintf(w, "ok  %-18s %s\n", c.Name, words.Printable(c.Found))
		} else {
			fmt.Fprintf(w, "!!  %-18s %s\n%22s fix: %s\n", c.Name, words.Printable(c.Found), "", words.Printable(c.Fix))
		}
	}
}

func checkNsys(ctx context.Context, path string) []Check {
	var tools []nsys.Tool
	var faults []error
	if path == "" {
		tools, faults = nsys.Survey()
	} else if tool, err := nsys.At(path); err == nil {
		tools = []nsys.Tool{tool}
	} else {
		return []Check{{"nsys", err.Error(), "give --nsys the path of the nsys program"}}
	}
	state := "not found"
	if len(faults) > 0 {
		state = "none works"
	}
	checks := []Check{{"nsys", state + "; gonvtx profile will use the built-in recorder and CUPTI", "for Nsight's own views, " + nsys.HowToGet}}
	if len(tools) > 0 {
		checks = append([]Check{{Name: "nsys", Found: tools[0].Version() + " at " + tools[0].Path}}, try(ctx, tools[0])...)
		for _, other := range tools[1:] {
			checks = append(checks, passedOver(other, tools[0]))
		}
	}
	for _, fault := range faults {
		checks = append(checks, Check{passedOverName, fault.Error(), "repair or remove that nsys"})
	}
	return checks
}

const passedOverName = "  passed over"

// passedOver says why a working nsys is not the one chosen.
func passedOver(other, chosen nsys.Tool) Check {
	found := other.Version() + " at " + other.Path
	switch order := other.Compare(chosen); {
	case order < 0:
		return Check{Name: passedOverName, Found: found + ", which is older"}
	case order == 0:
		return Check{Name: passedOverName, Found: found + ", which is no newer"}
	}
	return Check{passedOverName, found + ", which is newer, as the one on PATH comes first", "to use it, pass its path to --nsys, or put its folder first on PATH"}
}

func checkPatches(ctx context.Context) Check {
	const name = "  patches"
	if err := build.CheckPatches(ctx); err != nil {
		return Check{name, "no: " + err.Error(), "upgrade gonvtx, or use Go 1.26 or 1.27"}
	}
	return Check{Name: name, Found: "profiling leaves the program's collections, traces and CPU profiles as they are"}
}

func output(ctx context.Context, name string, args ...string) (string, error) {
	out, err := exec.CommandContext(ctx, name, args...).CombinedOutput()
	return strings.TrimSpace(string(out)), err
}

func checkGo(ctx context.Context) Check {
	const fix = "install Go 1.26 or later from go.dev/dl, and put it on PATH"
	found, err := output(ctx, "go", "env", "GOVERSION")
	release, _, _ := strings.Cut(found, " ")
	switch {
	case err != nil:
		return Check{"Go", "no working go command", fix}
	case version.IsValid(release) && version.Compare(release, "go1.26") < 0:
		return Check{"Go", found + " is too old", fix}
	}
	return Check{Name: "Go", Found: found}
}

func checkCgo(ctx context.Context) Check {
	if runtime.GOOS != "linux" {
		return Check{"cgo", "gonvtx attaches to nsys only on Linux", "use the built-in recorder here"}
	}
	const fix = "install a C compiler (gcc) and set CGO_ENABLED=1; without cgo gonvtx sees no GPU work"
	cgo, _ := build.Cgo(ctx)
	if !cgo.Enabled && cgo.HasCompiler {
		return Check{"cgo", "off; gonvtx profile and gonvtx test turn it on to see the GPU, and gonvtx build does not", "set CGO_ENABLED=1 for the binaries that you will profile"}
	} else if !cgo.Enabled {
		return Check{"cgo", "off", fix}
	}
	dir, err := os.MkdirTemp("", "gonvtx-doctor-")
	if err != nil {
		return Check{"cgo", err.Error(), "set TMPDIR to a folder that you can write"}
	}
	defer os.RemoveAll(dir)
	source := filepath.Join(dir, "main.go")
	os.WriteFile(source, []byte("package main\n\n// #include <dlfcn.h>\nimport \"C\"\n\nfunc main() {}\n"), 0o666)
	if out, err := output(ctx, "go", "build", "-C", dir, "-o", "probe", source); err != nil {
		return Check{"cgo", "cannot build a cgo program: " + nsys.LastLines([]byte(out), 1), fix}
	}
	return Check{Name: "cgo", Found: "works, with " + cgo.Compiler}
}

func checkDriver(ctx context.Context) Check {
	if out, err := output(ctx, "nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader"); err == nil && out != "" {
		gpus := strings.Split(out, "\n")
		name, driver, _ := strings.Cut(gpus[0], ", ")
		return Check{Name: "GPU driver", Found: fmt.Sprintf("%s, with %d × %s", driver, len(gpus), name)}
	}
	if text, err := os.ReadFile("/proc/driver/nvidia/version"); err == nil {
		first, _, _ := strings.Cut(string(text), "\n")
		return Check{"GPU driver", first + ", but nvidia-smi finds no GPU", "give this container the GPU (--gpus all), or reboot after a driver update"}
	}
	return Check{"GPU driver", "none", "install NVIDIA's driver to see kernels; without a GPU, gonvtx stalls takes ranges named \"kernel\" for the work"}
}
