package load

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"unsafe"

	"modernc.org/libc"
	sqlite "modernc.org/sqlite/lib"
)

// A database is a read-only SQLite connection for one goroutine. It uses
// SQLite's own interface, since database/sql boxes every value of every row.
type database struct {
	ctx    context.Context
	tls    *libc.TLS
	handle uintptr
}

const pointerSize = int(unsafe.Sizeof(uintptr(0)))

func openDatabase(ctx context.Context, path string) (*database, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	// As immutable, the file gets no lock, journal or other neighbour.
	uri := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: "immutable=1"}
	db := &database{ctx: ctx, tls: libc.NewTLS()}
	db.handle, err = db.create(uri.String(), func(name, out uintptr) int32 {
		return sqlite.Xsqlite3_open_v2(db.tls, name, out, sqlite.SQLITE_OPEN_READONLY|sqlite.SQLITE_OPEN_URI|sqlite.SQLITE_OPEN_NOMUTEX, 0)
	})
	if err != nil {
		db.close()
		return nil, err
	}
	return db, nil
}

// create calls a function that takes a C string and stores a handle.
func (db *database) create(text string, call func(text, out uintptr) int32) (uintptr, error) {
	ctext, err := libc.CString(text)
	if err != nil {
		return 0, err
	}
	defer libc.Xfree(db.tls, ctext)
	out := db.tls.Alloc(pointerSize)
	defer db.tls.Free(pointerSize)
	status := call(ctext, out)
	handle := *(*uintptr)(unsafe.Pointer(&libc.GoBytes(out, pointerSize)[0]))
	if status != sqlite.SQLITE_OK {
		return handle, db.failure(status)
	}
	return handle, nil
}

func (db *database) failure(status int32) error {
	text := libc.GoString(sqlite.Xsqlite3_errstr(db.tls, status))
	if status == sqlite.SQLITE_CORRUPT || status == sqlite.SQLITE_NOTADB {
		return fmt.Errorf("is damaged or cut short (%s); export the report again", text)
	}
	if db.handle != 0 {
		text = libc.GoString(sqlite.Xsqlite3_errmsg(db.tls, db.handle))
	}
	return errors.New("SQLite: " + text)
}

func (db *database) close() {
	sqlite.Xsqlite3_close_v2(db.tls, db.handle)
	db.tls.Close()
}

// A row is good until the function that it is passed to returns.
type row struct {
	tls       *libc.TLS
	statement uintptr
}

func (r row) int(column int32) int64 {
	return sqlite.Xsqlite3_column_int64(r.tls, r.statement, column)
}

func (r row) isNull(column int32) bool {
	return sqlite.Xsqlite3_column_type(r.tls, r.statement, column) == sqlite.SQLITE_NULL
}

func (r row) text(column int32) []byte {
	text := sqlite.Xsqlite3_column_text(r.tls, r.statement, column)
	if text == 0 {
		return nil
	}
	return libc.GoBytes(text, int(sqlite.Xsqlite3_column_bytes(r.tls, r.statement, column)))
}

func (db *database) each(query string, visit func(row)) error {
	statement, err := db.create(query, func(text, out uintptr) int32 {
		return sqlite.Xsqlite3_prepare_v2(db.tls, db.handle, text, -1, out, 0)
	})
	if err != nil {
		return err
	}
	defer sqlite.Xsqlite3_finalize(db.tls, statement)
	for n := 0; ; n++ {
		switch status := sqlite.Xsqlite3_step(db.tls, statement); {
		case status == sqlite.SQLITE_DONE:
			return nil
		case status != sqlite.SQLITE_ROW:
			return db.failure(status)
		case n%4096 == 0 && db.ctx.Err() != nil:
			return db.ctx.Err()
		}
		visit(row{db.tls, statement})
	}
}

// scan visits every row of a table, if it exists: nsys leaves out empty ones.
// A column marked with "?" reads as NULL where this version of nsys lacks it.
// Only names from the source code are passed here.
func (db *database) scan(table, columns string, visit func(row)) error {
	has := map[string]bool{}
	// A view could compute for ever, so only plain tables count.
	err := db.each("SELECT c.name FROM sqlite_schema t, pragma_table_info(t.name) c WHERE t.type = 'table' AND t.name = '"+table+"'",
		func(r row) { has[string(r.text(0))] = true })
	if err != nil || len(has) == 0 {
		return err
	}
	var selected []string
	for column := range strings.FieldsSeq(columns) {
		switch name, optional := strings.CutSuffix(column, "?"); {
		case has[name]:
			selected = append(selected, `"`+name+`"`)
		case optional:
			selected = append(selected, "NULL")
		default:
			return fmt.Errorf("is not an export that gonvtx knows: table %s has no column %s", table, name)
		}
	}
	return db.each("SELECT "+strings.Join(selected, ",")+" FROM "+table, visit)
}
