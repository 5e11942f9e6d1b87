package page

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/gonvtx/gonvtx/internal/analysis"
	"github.com/gonvtx/gonvtx/internal/testenv/browser"
)

//go:embed testdata/eyes.js
var eyes string

// A user looks at the page and handles it. Expressions are JavaScript, and can use testdata/eyes.js.
type user struct {
	*browser.Tab
	t testing.TB
}

var browsers = map[string]func(testing.TB) *browser.Tab{"chromium": browser.Chromium, "firefox": browser.Firefox}

// save returns the URL of the findings' page.
func save(t testing.TB, f *analysis.Findings, title, script string) string {
	t.Helper()
	var page bytes.Buffer
	if err := write(&page, f, title, script); err != nil {
		t.Fatal(err)
	}
	return browser.File(t, page.Bytes())
}

func (u user) open(f *analysis.Findings, fragment string) {
	u.t.Helper()
	u.Open(save(u.t, f, "run.sqlite", script()) + fragment)
}

// between is the fragment for a view.
func between(from, to int64) string { return fmt.Sprintf("#from=%d&to=%d", from, to) }

// look returns an expression's value once the page is drawn: a string as it is, and anything else as JSON.
func (u user) look(expression string) string {
	u.t.Helper()
	value := u.Eval(eyes + "await frames(); return " + expression)
	json.Unmarshal([]byte(value), &value)
	return value
}

// await looks until the value is right, since input and the history take a moment to arrive.
func (u user) await(expression, want string, isRight func(string) bool) {
	u.t.Helper()
	got := u.look(expression)
	for deadline := time.Now().Add(15 * time.Second); !isRight(got); got = u.look(expression) {
		if time.Now().After(deadline) {
			u.t.Fatalf("%s:\n got %s\nwant %s", expression, got, want)
		}
	}
}

func (u user) sees(expression, want string) {
	u.t.Helper()
	u.await(expression, want, func(got string) bool { return got == want })
}

func (u user) seesBetween(expression string, low, high float64) {
	u.t.Helper()
	u.await(expression, fmt.Sprintf("%g to %g", low, high), func(got string) bool {
		n, err := strconv.ParseFloat(got, 64)
		return err == nil && low <= n && n <= high
	})
}

// reads wants the phrases, in that order, in the visible text of some elements.
func (u user) reads(selector string, phrases ...string) {
	u.t.Helper()
	u.await(fmt.Sprintf("text(%q)", selector), strings.Join(phrases, " … "), func(got string) (found bool) {
		for _, phrase := range phrases {
			if _, got, found = strings.Cut(got, phrase); !found {
				return false
			}
		}
		return true
	})
}

// place scrolls to an element, and returns a point that far across and down it, from 0 to 1.
func (u user) place(element string, across, down float64) (p browser.Point) {
	u.t.Helper()
	where := u.look(fmt.Sprintf(`(async e => {
		e.scrollIntoView({block: "nearest"});
		await frames();
		const b = e.getBoundingClientRect();
		return {x: Math.floor(b.left + %g * b.width), y: Math.floor(b.top + %g * b.height)};
	})(%s)`, across, down, element))
	if err := json.Unmarshal([]byte(where), &p); err != nil {
		u.t.Fatal(err)
	}
	return p
}

func (u user) inLane(label string, across float64) browser.Point {
	u.t.Helper()
	return u.place(fmt.Sprintf(`lane(%q).querySelector("canvas")`, label), across, 0.6)
}

// inFlame returns a point in a row of the flame graph, whose root is row 0.
func (u user) inFlame(row int, across float64) browser.Point {
	u.t.Helper()
	p := u.place(`all("#flame canvas")[0]`, across, 0)
	return browser.Point{X: p.X, Y: p.Y + 20*row + 10}
}

// click clicks the first of some elements that has a text.
func (u user) click(selector, text string) {
	u.t.Helper()
	u.Mouse(u.place(fmt.Sprintf("all(%q).find(e => tidy(e).includes(%q))", selector, text), 0.5, 0.5))
}
