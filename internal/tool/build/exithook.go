package build

import (
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
)

// An exitHook says how a program gets to call Shutdown when it ends.
type exitHook string

const (
	// runtimeExitHook covers os.Exit too. It relies on a copy of a layout that is internal to Go.
	runtimeExitHook exitHook = "exithook"
	noExitHook      exitHook = "noexithook"
)

func (h exitHook) insert() []byte { return insert(string(h)) }

const exitHookFile = "internal/runtime/exithook/hooks.go"

// checkExitHook does without the runtime's exit hooks if they have changed.
func (j *job) checkExitHook() {
	j.plan.ExitHook = runtimeExitHook
	source, err := j.readFile(j.settings.standardFile(exitHookFile))
	if err == nil {
		err = checkExitHookLayout(source)
	}
	if err != nil {
		j.plan.ExitHook = noExitHook
		j.Console.Say("warning: gonvtx does not know this Go's exit hooks (%v), so a report is cut short"+
			" unless main returns or the program calls gonvtx.Shutdown", err)
	}
}

// checkExitHookLayout holds the runtime's source against what the insert "exithook" declares.
func checkExitHookLayout(source []byte) error {
	file, err := parser.ParseFile(token.NewFileSet(), exitHookFile, source, parser.SkipObjectResolution)
	if err != nil {
		return err
	}
	var declarations []string
	for node := range ast.Preorder(file) {
		switch declared := node.(type) {
		case *ast.TypeSpec:
			declarations = append(declarations, declared.Name.Name+" "+types.ExprString(declared.Type))
		case *ast.FuncDecl:
			declarations = append(declarations, declared.Name.Name+" "+types.ExprString(declared.Type))
		}
	}
	for _, want := range []string{"Hook struct{F func(); RunOnFailure bool}", "Add func(h Hook)"} {
		if !slices.Contains(declarations, want) {
			return errors.New(exitHookFile + " does not declare " + want)
		}
	}
	return nil
}
