package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/gonvtx/gonvtx/internal/tool/build"
	"github.com/gonvtx/gonvtx/internal/tool/console"
)

const buildHelp = `Usage: gonvtx build [go build flags] [PKG | PKG@VERSION | FILE.go ...]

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
	b.Console = stderr
	_, err = b.Run(ctx)
	return 0, err
}
