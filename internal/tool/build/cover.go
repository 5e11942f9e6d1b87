package build

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// ToolCommand is the hidden subcommand that must call RunTool.
const ToolCommand = "build-tool"

// wrapCover has go run its tools through RunTool when it measures coverage.
// The cover tool reads files from the disk, and so misses the overlay. It skips
// test files, so a test binary needs no help.
func (j *job) wrapCover() error {
	if j.Tests || len(withoutFlags(j.flags, "cover", "covermode", "coverpkg")) == len(j.flags) {
		return nil
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	quote := "'"
	if strings.Contains(self, quote) {
		quote = `"`
	}
	j.flags = append(j.flags, "-toolexec="+quote+self+quote+" "+ToolCommand+" "+j.flagValue("toolexec"))
	return nil
}

// RunTool runs one of go's tools, and returns its exit status. For the cover
// tool it adds the hooks to the output, so that they count in no figure.
func RunTool(args []string) (status int, err error) {
	if len(args) == 0 {
		return 0, errors.New("this command is for go build's use")
	}
	hookName, hook := hookFile("exit", "main", false)
	listAt := slices.Index(args, "-outfilelist") + 1
	hookAt := slices.IndexFunc(args, func(arg string) bool { return filepath.Base(arg) == hookName })
	if listAt == 0 || hookAt < listAt {
		return runTool(args)
	}
	list, err := os.ReadFile(args[listAt])
	if err != nil {
		return 0, err
	}
	// The inputs end the arguments, and their outputs end the list.
	outputs := strings.Split(strings.TrimSpace(string(list)), "\n")
	outputAt := len(outputs) - (len(args) - hookAt)
	if outputAt < 0 {
		return 0, errors.New("this version of Go runs its cover tool in a way that gonvtx does not know; build without -cover")
	}
	hookOutput := outputs[outputAt]
	outputs = slices.Delete(outputs, outputAt, outputAt+1)
	if err := os.WriteFile(args[listAt], []byte(strings.Join(outputs, "\n")+"\n"), 0o666); err != nil {
		return 0, err
	}
	if status, err := runTool(slices.Delete(args, hookAt, hookAt+1)); status != 0 || err != nil {
		return status, err
	}
	for _, path := range outputs {
		source, err := os.ReadFile(path)
		if err == nil {
			err = os.WriteFile(path, addPrologues(source, mainPrologue), 0o666)
		}
		if err != nil {
			return 0, err
		}
	}
	return 0, os.WriteFile(hookOutput, hook, 0o666)
}

func runTool(args []string) (status int, err error) {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		return 0, err
	}
	return cmd.ProcessState.ExitCode(), nil
}
