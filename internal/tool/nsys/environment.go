package nsys

import (
	"os"
	"slices"
	"strings"
)

// nsys writes its own environment, and that of the program it starts, into the report, and has no
// option against that. So it runs with next to none, and the program gets its own behind nsys's back.

// needed are the prefixes of the entries that nsys cannot do without. They say where its settings,
// its scratch files and its libraries are, and which GPUs it may use.
var needed = []string{
	"HOME=", "XDG_CONFIG_HOME=", "TMPDIR=", "LD_LIBRARY_PATH=", "CUDA_VISIBLE_DEVICES=",
	"NSYS_TMPDIR=", "NSYS_CONFIG_DIRECTIVES=",
}

// systemPath is for the shell scripts that stand for nsys in some packages.
const systemPath = "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// bare returns the part of an environment that nsys runs in.
func bare(env []string) []string {
	kept := []string{systemPath}
	for _, entry := range env {
		if slices.ContainsFunc(needed, func(prefix string) bool { return strings.HasPrefix(entry, prefix) }) {
			kept = append(kept, entry)
		}
	}
	return kept
}

var (
	// shellsOwn are set by the shells and scripts on the way to this process, and mean nothing to the program.
	shellsOwn = []string{"PATH", "PWD", "OLDPWD", "SHLVL", "_"}
	// lists are the variables that nsys adds to, and does not replace.
	lists = []string{"LD_PRELOAD", "PYTHONPATH"}
)

// AddTo returns a program's environment with the variables that nsys has set in this process, which it started.
func AddTo(env []string) []string {
	given := bare(env)
	env = slices.Clone(env)
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		if slices.Contains(given, entry) || slices.Contains(shellsOwn, name) {
			continue
		}
		i := slices.IndexFunc(env, func(own string) bool { return strings.HasPrefix(own, name+"=") })
		switch {
		case i < 0:
			env = append(env, entry)
		case slices.Contains(lists, name) && env[i] != name+"=":
			env[i] += ":" + value
		default:
			env[i] = entry
		}
	}
	return env
}
