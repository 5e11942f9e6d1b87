package build

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// valueFlags are the flags of go build whose value may be the next argument.
var valueFlags = []string{
	"C", "asmflags", "buildmode", "compiler", "covermode", "coverpkg", "gccgoflags", "gcflags", "installsuffix",
	"ldflags", "mod", "modfile", "o", "overlay", "p", "pgo", "pkgdir", "tags", "toolexec", "vet",
}

// ParseArgs sorts the arguments of go build into a Build. It carries out -C.
func ParseArgs(args []string) (b Build, err error) {
	for i := 0; i < len(args); i++ {
		arg := args[i]
		if arg == "--" {
			b.Targets = append(b.Targets, args[i+1:]...)
			break
		} else if !strings.HasPrefix(arg, "-") {
			b.Targets = append(b.Targets, arg)
			continue
		}
		name, value := splitFlag(arg)
		if slices.Contains(valueFlags, name) && !strings.Contains(arg, "=") {
			if i++; i == len(args) {
				return b, fmt.Errorf("%s needs a value", arg)
			}
			value, arg = args[i], arg+"="+args[i]
		}
		switch name {
		case "o":
			b.Output = value
		case "C":
			if err := os.Chdir(value); err != nil {
				return b, err
			}
		default:
			b.Flags = append(b.Flags, arg)
		}
	}
	return b, nil
}

func splitFlag(flag string) (name, value string) {
	name, value, _ = strings.Cut(strings.TrimLeft(flag, "-"), "=")
	return name, value
}

// goflagsWord is a word of GOFLAGS, where quotes count only around a whole word.
var goflagsWord = regexp.MustCompile(`'([^']*)'|"([^"]*)"|(\S+)`)

// readSettings merges GOFLAGS with the user's flags, so that ours can be added to both.
func (j *job) readSettings() (err error) {
	j.flags, j.env, j.program = nil, nil, ""
	if j.remote {
		j.env = []string{"GOWORK=off"}
	}
	if j.settings, err = queryOne[goSettings](&j.goCommand, "env", "-json"); err != nil {
		return err
	}
	j.linkToolchain()
	var inherited, kept []string
	for _, word := range goflagsWord.FindAllStringSubmatch(j.settings.GOFLAGS, -1) {
		flag := word[1] + word[2] + word[3]
		if name, _ := splitFlag(flag); slices.Contains([]string{"ldflags", "mod", "modfile", "overlay", "tags", "toolexec", "cover", "covermode", "coverpkg"}, name) {
			inherited = append(inherited, flag)
		} else {
			kept = append(kept, word[0])
		}
	}
	// An empty GOFLAGS would bring back the one from go env -w.
	j.env = append(j.env, "GOFLAGS="+strings.Join(kept, " ")+" ")

	// The runtime's exit hooks are internal, which the linker would refuse.
	const linkFlag = "-checklinkname=0"
	j.flags = []string{"-ldflags=" + linkFlag}
	for _, flag := range append(inherited, j.Flags...) {
		switch name, value := splitFlag(flag); {
		case name == "ldflags": // the last that matches replaces the others
			flag = strings.TrimSpace("-ldflags=" + strings.TrimSpace(value+" "+linkFlag))
		case j.remote && (name == "mod" || name == "modfile"): // they are for the module in the working folder
			continue
		case name == "mod" && value == "mod": // it would let go rewrite go.mod
			flag = "-mod=readonly"
		case name == "overlay" || name == "modfile":
			if value, err = filepath.Abs(value); err != nil {
				return err
			}
			flag = "-" + name + "=" + value
		}
		j.flags = append(j.flags, flag)
	}
	if j.Cgo {
		j.turnCgoOn()
	}
	return j.readOverlay()
}

// flagValue returns the value in force for a flag.
func (j *job) flagValue(name string) (value string) {
	for _, flag := range j.flags {
		if n, v := splitFlag(flag); n == name {
			value = v
		}
	}
	return value
}

// withoutFlags returns the flags that have none of the names.
func withoutFlags(flags []string, names ...string) []string {
	return slices.DeleteFunc(slices.Clone(flags), func(flag string) bool {
		name, _ := splitFlag(flag)
		return slices.Contains(names, name)
	})
}

type overlayFile struct{ Replace map[string]string }

// readOverlay takes over the user's own overlay, since go accepts only one.
func (j *job) readOverlay() error {
	path := j.flagValue("overlay")
	if path == "" {
		return nil
	}
	var theirs overlayFile
	content, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(content, &theirs)
	}
	if err != nil {
		return fmt.Errorf("-overlay: %w", err)
	}
	for from, to := range theirs.Replace {
		from, _ = filepath.Abs(from)
		if to != "" {
			to, _ = filepath.Abs(to)
		}
		j.overlay[from] = to
	}
	return nil
}
