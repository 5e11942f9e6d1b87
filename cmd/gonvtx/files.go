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
	"github.com/gonvtx/gonvtx/internal/tool/outfile"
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
		case !isStdout(output) && isOrHolds(path, info, outputInfo):
			return fmt.Errorf("-o %s would overwrite the report", output)
		}
	}
	// This is what "-o rank?.json" comes to, where the name of the output was forgotten.
	if !isStdout(output) && load.IsReport(output) {
		return fmt.Errorf("-o %s would overwrite a report; name another file for the output", output)
	}
	if _, err := os.Stat(filepath.Dir(output)); err != nil {
		return fmt.Errorf("-o %s: %w", output, err)
	}
	return nil
}

// isOrHolds reports whether an input is the output, or a folder of runs of which the output is one.
func isOrHolds(path string, info, output os.FileInfo) bool {
	if !info.IsDir() {
		return info.Mode().IsRegular() && os.SameFile(info, output)
	}
	runs, _ := reports.InFolder(path)
	return slices.ContainsFunc(runs, func(run string) bool {
		info, err := os.Stat(run)
		return err == nil && os.SameFile(info, output)
	})
}

// writeTo returns when ctx ends, even if output is a pipe that nobody opens or reads.
func writeTo(ctx context.Context, output string, write func(io.Writer) error) error {
	if isStdout(output) {
		return writeAll(ctx, os.Stdout, write)
	}
	file, err := reports.Await(ctx, func() (*outfile.File, error) { return outfile.Create(output, 0o666) })
	if err != nil {
		return err
	}
	defer file.Discard()
	if err := writeAll(ctx, file, write); err != nil {
		return fmt.Errorf("-o %s: %w", output, err)
	}
	return file.Keep()
}

func writeAll(ctx context.Context, to io.Writer, write func(io.Writer) error) error {
	_, err := reports.WithinMemory(ctx, "the output", func(ctx context.Context) (struct{}, error) {
		return reports.Await(ctx, func() (struct{}, error) { return struct{}{}, write(to) })
	})
	return err
}
