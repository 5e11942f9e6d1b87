package watch

import (
	"os"
	"slices"
	"strings"
	"syscall"
)

// servicesOwn are the variables that are set for the service, and that would steer watch too, as a Go
// program with the library in it. With GOGC=off it would grow for good, and with gctrace write to the service's log.
var servicesOwn = []string{"GOGC", "GOMEMLIMIT", "GOMAXPROCS", "GODEBUG", "GOTRACEBACK", "NVTX_DISABLE"}

// setAside is put before the name of such a variable while it waits for the service.
const setAside = "GONVTX_SERVICE_"

// Restart starts this command afresh without the service's settings, if it has any. The
// runtime reads them only as it starts. If that fails, the command goes on as it is.
func Restart() {
	env, hasAny := os.Environ(), false
	for i, entry := range env {
		if name, _, _ := strings.Cut(entry, "="); slices.Contains(servicesOwn, name) {
			env[i], hasAny = setAside+entry, true
		}
	}
	if self, err := os.Executable(); err == nil && hasAny {
		syscall.Exec(self, os.Args, env)
	}
}

// serviceSettings returns the entries of the environment that Restart has set aside.
func serviceSettings() (env []string) {
	for _, entry := range os.Environ() {
		if own, isSetAside := strings.CutPrefix(entry, setAside); isSetAside {
			env = append(env, own)
		}
	}
	return env
}
