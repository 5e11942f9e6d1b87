package sqlite

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gonvtx/gonvtx/internal/testenv"
)

// A sample is a row of table t, whose columns are a and b.
type sample struct {
	A                int64
	B                string
	AIsNull, BIsNull int
}

func oneIf(b bool) int { return map[bool]int{true: 1}[b] }

func scanned(ctx context.Context, content []byte) (rows []sample, err error) {
	f, err := Open(ctx, bytes.NewReader(content), int64(len(content)))
	if err != nil {
		return nil, err
	}
	table, err := f.Table("T")
	if err != nil {
		return nil, err
	}
	err = table.Scan(ctx, []int{table.Column("b"), table.Column("none"), table.Column("a")}, func(r *Row) {
		rows = append(rows, sample{r.Int(2) + r.Int(1), string(r.Text(0)), oneIf(r.IsNull(2)), oneIf(r.IsNull(0))})
	})
	return rows, err
}

func agreesWithSQLite(t *testing.T, statements string) {
	t.Helper()
	path, content := testenv.Database(t, statements)
	want := testenv.Query[sample](t, path, `SELECT CAST(a AS INTEGER) AS A, CAST(b AS TEXT) AS B, a ISNULL AS AIsNull, b ISNULL AS BIsNull
		FROM t NOT INDEXED ORDER BY rowid`)
	if got, err := scanned(t.Context(), content); err != nil || len(want) == 0 || !slices.Equal(got, want) {
		t.Errorf("%.200s: %v\ngot  %.200s\nwant %.200s", statements, err, fmt.Sprint(got), fmt.Sprint(want))
	}
}

func TestDefinitions(t *testing.T) {
	for _, definition := range []string{
		`t (a, b)`,
		"t (\n -- it's (a, note\n b TEXT NOT NULL, /* and, ) another */ a INTEGER NOT NULL PRIMARY KEY -- last\n)",
		`"t" ("x,"")" DEFAULT 'a,(', [b] VARCHAR(10, 2), "A" REAL CHECK (a > max(1, 2)))`,
		"t (`b`, a INTEGER, CONSTRAINT k PRIMARY KEY (a DESC), UNIQUE (b))",
		`t (a INTEGER, b, PRIMARY KEY (a, b))`,
		`t (a INT PRIMARY KEY, b)`,
		`t (a INTEGER PRIMARY KEY DESC, b)`,
		`t (id INTEGER PRIMARY KEY AUTOINCREMENT, a TEXT, b TEXT) STRICT`,
		`t (x AS (a + 1), y GENERATED ALWAYS AS (a) STORED, a, b, "check", "as")`,
	} {
		agreesWithSQLite(t, "CREATE TABLE "+definition+"; INSERT INTO t (a, b) VALUES (70000, 'x'), (5, '')")
	}
	agreesWithSQLite(t, "CREATE TABLE t (a); INSERT INTO t VALUES (0), (1); ALTER TABLE t ADD b; INSERT INTO t VALUES (2.5, 'x')")
}

// Rows that are older than a column have its default.
func TestAddedColumns(t *testing.T) {
	for _, added := range [][2]string{
		{"DEFAULT 7", "DEFAULT 'It''s, (Mixed)'"},
		{"INTEGER NOT NULL default -9007199254740993", "TEXT DEFAULT 12"},
		{"DEFAULT (-(3))", "DEFAULT ''"},
		{"DEFAULT 0x1F CHECK (a > 0)", "DEFAULT x'4142'"},
		{"REAL DEFAULT +2.5e+2", `DEFAULT "quoted" COLLATE NOCASE`},
		{"DEFAULT TRUE", "DEFAULT bare"},
		{"DEFAULT '12'", "DEFAULT NULL"},
		{"DEFAULT 010", "REFERENCES t ON DELETE SET DEFAULT NOT DEFERRABLE"},
	} {
		agreesWithSQLite(t, fmt.Sprintf(`CREATE TABLE t (x); INSERT INTO t VALUES ('oldest'), (NULL);
			ALTER TABLE t ADD a %s; INSERT INTO t VALUES ('old', 1); ALTER TABLE t ADD b %s; INSERT INTO t VALUES ('new', 2, NULL)`, added[0], added[1]))
	}
	const computed = "CREATE TABLE t (b); INSERT INTO t VALUES ('x'); ALTER TABLE t ADD a DEFAULT (CAST('5' AS INTEGER))"
	_, content := testenv.Database(t, computed)
	if _, err := scanned(t.Context(), content); err == nil || !strings.Contains(err.Error(), "UPDATE") {
		t.Errorf("an expression: got %v, want an error that says how to write it out", err)
	}
	agreesWithSQLite(t, computed+"; UPDATE t SET a = a")
}

// filled makes a table with integers of every width and text of every length
// around a page's, and then deletes and changes rows.
func filled(seed uint64, pageSize, rows int) string {
	random := rand.New(rand.NewPCG(seed, 0))
	var b strings.Builder
	fmt.Fprintf(&b, "PRAGMA page_size = %d; PRAGMA auto_vacuum = %d; BEGIN; CREATE TABLE t (x, b, a); CREATE INDEX i ON t (a);", pageSize, seed%2)
	for range rows {
		length := []int{random.IntN(20), pageSize - 60 + random.IntN(80), random.IntN(3 * pageSize)}[random.IntN(3)]
		fmt.Fprintf(&b, "INSERT OR IGNORE INTO t (rowid, x, b, a) VALUES (%d, zeroblob(%d), hex(randomblob(%d)), nullif(%d, -1));",
			int64(random.Uint64())>>random.IntN(56), random.IntN(100), length/2, int64(random.Uint64())>>random.IntN(64))
	}
	return b.String() + "DELETE FROM t WHERE rowid % 5 = 1; UPDATE t SET b = NULL WHERE rowid % 7 = 2; COMMIT"
}

func TestPagesAndValues(t *testing.T) {
	for seed, size := range []struct{ page, rows int }{{512, 3000}, {512, 3000}, {4096, 1000}, {4096, 1000}, {65536, 50}} {
		agreesWithSQLite(t, filled(uint64(seed), size.page, size.rows))
	}
}

func TestRefusals(t *testing.T) {
	for statements, want := range map[string]string{
		"PRAGMA encoding = 'UTF-16'; CREATE TABLE t (a, b)": "UTF-16",
		"CREATE TABLE t (a PRIMARY KEY, b) WITHOUT ROWID":   "WITHOUT ROWID",
	} {
		_, content := testenv.Database(t, statements)
		if _, err := scanned(t.Context(), content); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error with %q", statements, err, want)
		}
	}
	_, content := testenv.Database(t, filled(0, 512, 30))
	for n := 0; n < len(content); n += 97 {
		if _, err := scanned(t.Context(), content[:n]); !errors.Is(err, ErrDamaged) {
			t.Fatalf("cut at %d: %v", n, err)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := scanned(ctx, content); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: %v", err)
	}
}

func TestPageInsideItself(t *testing.T) {
	_, content := testenv.Database(t, filled(0, 512, 30))
	root := content[512:]
	if root[0] != interiorPage {
		t.Fatal("page 2 is not the table's root")
	}
	copy(root[lastChildAt:], []byte{0, 0, 0, 2})
	if _, err := scanned(t.Context(), content); err == nil || !strings.Contains(err.Error(), "used twice") {
		t.Error(err)
	}
}

func FuzzScan(f *testing.F) {
	for seed := range uint64(2) {
		_, content := testenv.Database(f, filled(seed, 512, 6))
		for _, mutant := range testenv.Mutants(1000, content) {
			f.Add(mutant)
		}
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		if rows, _ := scanned(t.Context(), content); 2*len(rows) > len(content) {
			t.Errorf("%d rows from %d bytes", len(rows), len(content))
		}
	})
}

func FuzzDefinition(f *testing.F) {
	const seed = "CREATE TABLE t (-- c\n a INTEGER PRIMARY KEY, /* c */ \"b\"\"\" AS (1), [c] DEFAULT 'x', d DEFAULT (-.5e1), e DEFAULT x'00', PRIMARY KEY (a)) STRICT"
	for _, mutant := range testenv.Mutants(1000, seed) {
		f.Add(mutant)
	}
	f.Fuzz(func(t *testing.T, statement string) {
		if table := new(Table); table.define(statement) == nil && table.rowID >= len(table.columns) {
			t.Errorf("the id is column %d of %q", table.rowID, table.columns)
		}
	})
}
