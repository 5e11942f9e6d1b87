package page

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"io/fs"
	"regexp"
	"strings"
	"sync"

	"github.com/gonvtx/gonvtx/internal/analysis/profile"
)

//go:embed page.html style/*.css script/*.js
var sources embed.FS

func source(name string) string {
	text, err := sources.ReadFile(name)
	if err != nil {
		panic(err) // only a wrong import in script/ can do this
	}
	// A browser hashes the text as it has read it, whatever the checkout's line ends.
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

func styleSheet() string {
	var b strings.Builder
	for c := range profile.CauseCount {
		fmt.Fprintf(&b, ":root { --%s: %s; }\n", c, c.Color())
	}
	names, _ := fs.Glob(sources, "style/*.css")
	for _, name := range names {
		b.WriteString(source(name))
	}
	return b.String()
}

var (
	importLine = regexp.MustCompile(`(?m)^import \{.*\} from "\./(.*)";\n`)
	exportWord = regexp.MustCompile(`(?m)^export `)
)

// script joins the modules into one, each after those that it imports, since a
// page that is one file can import nothing. They then share one scope, in which
// a name that is declared twice is a syntax error.
var script = sync.OnceValue(func() string {
	var b strings.Builder
	seen := map[string]bool{}
	var add func(name string)
	add = func(name string) {
		if seen[name] {
			return
		}
		seen[name] = true
		text := source("script/" + name)
		for _, match := range importLine.FindAllStringSubmatch(text, -1) {
			add(match[1])
		}
		b.WriteString(exportWord.ReplaceAllString(importLine.ReplaceAllString(text, ""), ""))
	}
	add("main.js")
	return b.String()
})

// policy lets the page run that one script and use that one style sheet, and
// nothing else: it can load nothing, and cannot turn text into markup.
func policy(script, style string) string {
	hash := func(text string) string {
		sum := sha256.Sum256([]byte(text))
		return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
	}
	return "default-src 'none'; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'; " +
		"script-src " + hash(script) + "; style-src " + hash(style)
}
