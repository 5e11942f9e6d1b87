package nsys

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gonvtx/gonvtx/internal/tool/child"
)

// nsys first writes a raw capture, a .qdstrm. Another program, its importer, turns that into a report.

var errNoImporter = errors.New("is missing")

// importer returns this nsys's importer, if it starts.
func (t Tool) importer() (Tool, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	fault := errNoImporter
	paths, _ := filepath.Glob(filepath.Join(filepath.Dir(t.Path), "..", "*", "QdstrmImporter"))
	for _, path := range paths {
		importer := Tool{Path: path}
		out, err := child.Output(importer.Command(ctx, "--version"))
		if err == nil {
			return importer, nil
		}
		fault = errors.New("does not start: " + cmp.Or(LastLines(out, 1), err.Error()))
	}
	return Tool{}, fault
}

// checkImporter rules out a copy that would write raw captures and no reports.
func (t Tool) checkImporter() error {
	_, err := t.importer()
	// Only in Nsight Compute is it known where the importer must be. Elsewhere nsys may be a wrapper script.
	if err == nil || err == errNoImporter && !strings.Contains(t.Path, "nsight-compute") {
		return nil
	}
	return fmt.Errorf("%s at %s can write no reports, as its QdstrmImporter %w", t.Version(), t.Path, err)
}

// Import turns the raw capture at from into a report. An importer may refuse the captures of other releases.
func (t Tool) Import(ctx context.Context, from, to string) error {
	importer, err := t.importer()
	if err != nil {
		return fmt.Errorf("the QdstrmImporter of nsys %s at %s %w", t.Version(), t.Path, err)
	}
	os.Remove(to) // an earlier attempt may have left one
	out, err := child.Output(importer.Command(ctx, "--input-file", from, "--output-file", to))
	// It fails if it has any complaint, and the report then holds both the complaint and what could be read.
	if info, _ := os.Stat(to); info != nil && info.Size() > 0 && ctx.Err() == nil {
		return nil
	}
	why := cmp.Or(LastLines(out, 3), fmt.Sprint(err))
	return fmt.Errorf("nsys %s could not import the raw capture: %s", t.Version(), why)
}
