package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gonvtx/gonvtx/internal/analysis/load"
	"github.com/gonvtx/gonvtx/internal/tool/console"
	"github.com/gonvtx/gonvtx/internal/tool/reports"
)

func isStdout(output string) bool { return output == "" || output == "-" }

// formatOf returns the format that the name of an output stands for.
func formatOf(output string) string {
	switch strings.ToLower(filepath.Ext(output)) {
	case ".html", ".htm":
		return "html"
	case ".json":
		return "json"
	case ".pprof", ".prof":
		return "pprof"
	}
	return "text"
}

func isTerminal(output string) bool {
	if isStdout(output) {
		return console.IsTerminal(os.Stdout)
	}
	if info, err := os.Stat(output); err != nil || info.Mode()&os.ModeCharDevice == 0 {
		return false
	}
	file, err := os.OpenFile(output, os.O_WRONLY, 0)
	if err != nil {
		return false
	}
	defer file.Close()
	return console.IsTerminal(file)
}

// checkPaths finds, before any long work, the mistakes that the names alone show.
func checkPaths(paths []string, output string) error {
	outputInfo, _ := os.Stat(output)
	for i, path := range paths {
		info, err := os.Stat(path)
		if path == load.Stdin {
			info, err = os.Stdin.Stat()
		}
		switch {
		case err != nil:
			return fmt.Errorf("%s: %w", load.Name(path), cmp.Or(errors.Unwrap(err), err))
		case path == load.Stdin && slices.Contains(paths[:i], path):
			return errors.New("only one report can come from standard input")
		case !isStdout(output) && outputInfo != nil && info.Mode().IsRegular() && os.SameFile(info, outputInfo):
			return fmt.Errorf("-o %s would overwrite the report", output)
		}
	}
	if _, err := os.Stat(filepath.Dir(output)); err != nil {
		return fmt.Errorf("-o %s: %w", output, err)
	}
	return nil
}

// writeTo returns when ctx ends, even if output is a pipe that nobody opens or reads.
func writeTo(ctx context.Context, output string, write func(io.Writer) error) error {
	_, err := reports.Await(ctx, func() (none struct{}, _ error) {
		if isStdout(output) {
			return none, write(os.Stdout)
		}
		// Not os.Create, which opens a FIFO for reading too, and so loses what is written before its reader comes.
		file, err := os.OpenFile(output, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o666)
		if err != nil {
			return none, err
		}
		return none, cmp.Or(write(file), file.Close())
	})
	return err
}
