package main

import (
	"context"

	"github.com/gonvtx/gonvtx/internal/tool/console"
)

const testHelp = `Usage: gonvtx test [flags] [PKG] [-- TEST FLAGS]

Builds a package's tests and benchmarks with the hooks in them, runs them in the
package's folder as gonvtx profile runs a program, and prints on stderr why the
GPU was idle. No file of yours is changed. After --, flags are spelled as for go
test. The output and the exit status are the tests'.

` + profileFlagsHelp + `
Examples:
  gonvtx test . -- -run '^$' -bench Infer
  gonvtx test --fail-over 5% ./engine -- -run TestTrain -v -tags cuda
`

func runTest(ctx context.Context, stderr *console.Console, args []string) (int, error) {
	return runJob(ctx, stderr, "test", testHelp, args)
}
