package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/gonvtx/gonvtx/internal/tool/build"
	"github.com/gonvtx/gonvtx/internal/tool/console"
)

const buildHelp = `Usage: gonvtx build [go build flags] [PKG | FILE.go ...]

Builds a main package as go build does, with gonvtx's hooks in it and a call to
Shutdown on every return from main, panic in main and os.Exit. No file of yours
is changed, go.mod and go.sum included. With no profiler attached the program
runs as usual.

Examples:
  gonvtx build ./cmd/app
  gonvtx build -o app -tags cuda -ldflags='-s -w' ./cmd/app
  nsys profile --env-var=GO_NVTX_CALLBACKS=all -o run ./app
`

func runBuild(ctx context.Context, stderr *console.Console, args []string) (int, error) {
	if slices.ContainsFunc(args, func(arg string) bool { return arg == "--help" || arg == "-help" || arg == "-h" }) {
		fmt.Print(buildHelp)
		return 0, nil
	}
	b, err := build.ParseArgs(args)
	if err != nil {
		return 0, err
	}
	if len(b.Targets) == 0 {
		b.Targets = []string{"."}
	}
	return 0, compile(ctx, stderr, b)
}

func compile(ctx context.Context, stderr *console.Console, b build.Build) error {
	defer stderr.Step("building")()
	b.Library, b.Log, b.Note = librarySource, stderr, func(text string) { stderr.Say("%s", text) }
	return b.Run(ctx)
}
