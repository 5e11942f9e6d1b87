// Package doctor checks what a machine can do for gonvtx, and says how to mend what it cannot.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"go/version"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/gonvtx/gonvtx/internal/tool/nsys"
)

// A Check is one thing looked at. Fix is empty if all is well.
type Check struct{ Name, Found, Fix string }

// Examine runs every check. nsysPath, if not empty, names the nsys to try.
func Examine(ctx context.Context, nsysPath string) []Check {
	checks := []Check{checkGo(ctx), checkCgo(ctx)}
	switch tool, err := nsys.Find(nsysPath); {
	case errors.Is(err, nsys.ErrNotFound):
		checks = append(checks, Check{"nsys", "not found; gonvtx profile will use the built-in recorder, which sees no GPU work", nsys.HowToGet})
	case err != nil:
		checks = append(checks, Check{"nsys", err.Error(), "give --nsys the path of the nsys program"})
	default:
		checks = append(checks, Check{Name: "nsys", Found: tool.Version() + " at " + tool.Path})
		checks = append(checks, try(ctx, tool)...)
	}
	return append(checks, checkDriver(ctx))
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
	const fix = "install a C compiler (gcc) and set CGO_ENABLED=1; without cgo only the recorder works"
	if enabled, _ := output(ctx, "go", "env", "CGO_ENABLED"); enabled != "1" {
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
	compiler, _ := output(ctx, "go", "env", "CC")
	return Check{Name: "cgo", Found: "works, with " + compiler}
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
