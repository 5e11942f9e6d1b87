package build

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
)

// ToolCommand is the hidden subcommand that must call RunTool.
const ToolCommand = "build-tool"

// planVariable holds the path of the toolPlan, as JSON.
const planVariable = "GONVTX_BUILD_PLAN"

// A toolPlan is what RunTool needs to know of the build that it is a part of.
type toolPlan struct {
	ExitHook exitHook
	HasWall  bool // the program gets the wall callback
	// Originals maps each file of gonvtx's overlay to the file that it stands in for, or to "" if it is new.
	Originals map[string]string
}

// wrapTools has go run its tools through RunTool, if the overlay would mislead one of them.
func (j *job) wrapTools(packages []goPackage, usersOverlay map[string]string) error {
	if !j.measuresCoverage() && !j.mayEmbedOverlay(packages) {
		return nil
	}
	j.plan.Originals = j.originals(usersOverlay)
	plan, _ := json.Marshal(j.plan)
	planPath, err := j.scratchFile("plan.json", plan)
	if err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	quote := "'"
	if strings.Contains(self, quote) {
		quote = `"`
	}
	j.env = append(j.env, planVariable+"="+planPath)
	j.flags = append(j.flags, "-toolexec="+quote+self+quote+" "+ToolCommand+" "+j.flagValue("toolexec"))
	return nil
}

// RunTool runs one of go's tools, and returns its exit status.
func RunTool(args []string) (status int, err error) {
	if len(args) == 0 || os.Getenv(planVariable) == "" {
		return 0, errors.New("this command is for go build's use")
	}
	var plan toolPlan
	if err := readJSON(os.Getenv(planVariable), &plan); err != nil {
		return 0, err
	}
	if err := plan.embedOriginals(args); err != nil {
		return 0, err
	}
	return plan.runWithCoverHooks(args)
}

func readJSON[T toolPlan | embedConfig](path string, into *T) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(content, into); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func runTool(args []string) (status int, err error) {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		return 0, err
	}
	return cmd.ProcessState.ExitCode(), nil
}
