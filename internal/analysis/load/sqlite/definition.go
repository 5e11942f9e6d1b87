package sqlite

import (
	"errors"
	"iter"
	"regexp"
	"slices"
	"strings"
)

// maxColumns is SQLite's own limit.
const maxColumns = 2000

// define learns the columns from a CREATE TABLE statement, which is the only
// place where a file names them.
func (t *Table) define(statement string) error {
	clauses, options := split(statement)
	if slices.Contains(options, "ROWID") {
		return errors.New("is WITHOUT ROWID, which nsys never writes")
	}
	if len(clauses) == 0 || len(clauses) > 2*maxColumns {
		return damaged("a bad definition")
	}
	var key string
	var integers []string
	for _, c := range clauses {
		primary := slices.Contains(c.words, "PRIMARY")
		switch {
		case len(c.words) == 0:
			return damaged("a bad definition")
		case slices.Contains([]string{"CONSTRAINT", "PRIMARY", "UNIQUE", "CHECK", "FOREIGN"}, c.words[0]):
			if primary && len(c.inner) > 0 && !slices.Contains(c.inner, ",") {
				key = unquote(c.inner[0])
			}
		case slices.Contains(c.words, "AS") && !slices.Contains(c.words, "STORED"): // computed on reading
		default:
			name := unquote(c.words[0])
			t.columns, t.defaults = append(t.columns, name), append(t.defaults, fallbackOf(c.written))
			if len(c.words) > 1 && c.words[1] == "INTEGER" {
				integers = append(integers, name)
			}
			if primary && !slices.Contains(c.words, "DESC") {
				key = name
			}
		}
	}
	if t.rowID = -1; slices.Contains(integers, key) {
		t.rowID = t.Column(key)
	}
	return nil
}

// A clause defines a column or a constraint.
type clause struct {
	words   []string
	inner   []string // its tokens inside parentheses
	written []string // all of its tokens, in their own case
}

// split returns the clauses between a statement's outer parentheses, and the
// words after them, all in upper case.
func split(statement string) (clauses []clause, options []string) {
	depth := 0
	for written := range tokens(statement) {
		token, last := strings.ToUpper(written), len(clauses)-1
		if depth > 1 || depth == 1 && token != "," && token != ")" {
			clauses[last].written = append(clauses[last].written, written)
		}
		switch {
		case token == "(" && depth == 0, token == "," && depth == 1:
			depth, clauses = 1, append(clauses, clause{})
		case token == "(":
			depth++
		case token == ")":
			depth = max(depth-1, 0)
		case depth == 1:
			clauses[last].words = append(clauses[last].words, token)
		case depth > 1:
			clauses[last].inner = append(clauses[last].inner, token)
		case last >= 0:
			options = append(options, token)
		}
	}
	return clauses, options
}

// tokens yields words, numbers, quoted text with its quotes, and single marks.
func tokens(sql string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for len(sql) > 0 {
			n, skip := 1, false
			switch c := sql[0]; {
			case c <= ' ':
				skip = true
			case strings.HasPrefix(sql, "--"):
				n, skip = past(sql, 2, "\n"), true
			case strings.HasPrefix(sql, "/*"):
				n, skip = past(sql, 2, "*/"), true
			case c == '[':
				n = past(sql, 1, "]")
			case c == '"' || c == '\'' || c == '`':
				for n = past(sql, 1, sql[:1]); n < len(sql) && sql[n] == c; { // a doubled quote is text
					n = past(sql, n+1, sql[:1])
				}
			case (c == 'x' || c == 'X') && strings.HasPrefix(sql[1:], "'"):
				n = past(sql, 2, "'")
			case isNumber(sql):
				n = len(number.FindString(sql))
			case inWord(c):
				for n < len(sql) && inWord(sql[n]) {
					n++
				}
			}
			if !skip && !yield(sql[:n]) {
				return
			}
			sql = sql[n:]
		}
	}
}

// past returns the position after the first end at or after from, or the length of s.
func past(s string, from int, end string) int {
	if i := strings.Index(s[from:], end); i >= 0 {
		return from + i + len(end)
	}
	return len(s)
}

var number = regexp.MustCompile(`^(?i:0x[0-9a-f]+|(\d+\.?\d*|\.\d+)(e[-+]?\d+)?)`)

// isNumber reports whether s begins with one.
func isNumber(s string) bool {
	s = strings.TrimPrefix(s, ".")
	return s != "" && s[0] >= '0' && s[0] <= '9'
}

func inWord(c byte) bool {
	return c >= 'A' && c <= 'Z' || c >= 'a' && c <= 'z' || c >= '0' && c <= '9' || c == '_' || c == '$' || c >= 0x80
}

func unquote(name string) string { return strings.Trim(name, "\"'`[]") }
