package load

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/gonvtx/gonvtx/internal/analysis/load/sqlite"
)

// A database is an open export. Its tables may be scanned concurrently.
type database struct {
	ctx  context.Context
	file *sqlite.File
}

type row = *sqlite.Row

func openDatabase(ctx context.Context, in io.ReaderAt, size int64) (*database, error) {
	f, err := sqlite.Open(ctx, in, size)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc([]string{"StringIds", "NVTX_EVENTS", "ANALYSIS_DETAILS"}, f.Has) && !f.HasPrefix("CUPTI_ACTIVITY_KIND_") {
		return nil, errors.New("is a SQLite file, but not an export of an nsys report")
	}
	return &database{ctx, f}, nil
}

// scan visits every row of a table, if it exists: nsys leaves out empty ones.
// A column marked with "?" reads as NULL where this version of nsys lacks it.
func (db *database) scan(name, columns string, visit func(row)) error {
	if !db.file.Has(name) {
		return nil
	}
	table, err := db.file.Table(name)
	if err != nil {
		return err
	}
	var positions []int
	for column := range strings.FieldsSeq(columns) {
		column, optional := strings.CutSuffix(column, "?")
		position := table.Column(column)
		if position < 0 && !optional {
			return fmt.Errorf("is not an export that gonvtx knows: table %s has no column %s", name, column)
		}
		positions = append(positions, position)
	}
	return table.Scan(db.ctx, positions, visit)
}
