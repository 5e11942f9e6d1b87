package main

import (
	"context"
	"errors"
	"flag"
	"os"

	"github.com/gonvtx/gonvtx/internal/tool/console"
	"github.com/gonvtx/gonvtx/internal/tool/doctor"
)

const doctorHelp = `Usage: gonvtx doctor [--nsys PATH]

Checks Go, cgo, nsys, the GPU driver and CUPTI, and says how to mend what is
missing. It learns what nsys supports by profiling a short run with it.

Examples:
  gonvtx doctor
  gonvtx doctor --nsys /opt/nvidia/nsight-systems/2025.3.1/bin/nsys
`

func runDoctor(ctx context.Context, stderr *console.Console, args []string) (int, error) {
	flags := flag.NewFlagSet("doctor", flag.ContinueOnError)
	nsysPath := flags.String("nsys", "", "")
	if operands, _, err := parse(flags, doctorHelp, args); err != nil {
		return 0, err
	} else if len(operands) > 0 {
		return 0, errors.New("doctor takes no arguments; see gonvtx doctor --help")
	}
	done := stderr.Step("checking")
	checks := doctor.Examine(ctx, *nsysPath)
	if done(); ctx.Err() != nil {
		return 0, ctx.Err()
	}
	doctor.Write(os.Stdout, checks)
	return 0, nil
}
