package build

import (
	"cmp"
	_ "embed"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

//go:embed hook.go.txt
var hookSource []byte

// hookName sorts first, since files are initialised in order of name.
const hookName = "0_gonvtx_hook.go"

// addHook adds the file that calls Shutdown at exit, and a deferred call to main.
func (j *job) addHook() error {
	if err := j.makeOverlayable(); err != nil {
		return err
	}
	if j.pkg.ImportPath == "command-line-arguments" {
		j.Targets = slices.Insert(slices.Clone(j.Targets), 0, strings.TrimSuffix(j.Targets[0], filepath.Base(j.Targets[0]))+hookName)
	}
	for _, name := range slices.Concat(j.pkg.GoFiles, j.pkg.CgoFiles) {
		path := filepath.Join(j.pkg.Dir, name)
		source, err := os.ReadFile(cmp.Or(j.overlay[path], path))
		if err != nil {
			return err
		}
		if at := mainBody(source); at > 0 {
			// On the same line, so that line numbers stay right.
			if err := j.overlayFile(path, slices.Concat(source[:at], []byte("defer _gonvtxOnPanic();"), source[at:])); err != nil {
				return err
			}
		}
	}
	return j.overlayFile(filepath.Join(j.pkg.Dir, hookName), hookSource)
}

// mainBody returns the offset just inside func main's brace, or 0. Syntax
// errors are left for the compiler to report.
func mainBody(source []byte) int {
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, "", source, parser.SkipObjectResolution)
	if err != nil {
		return 0
	}
	for _, decl := range file.Decls {
		if f, ok := decl.(*ast.FuncDecl); ok && f.Recv == nil && f.Name.Name == "main" && f.Body != nil {
			return files.Position(f.Body.Lbrace).Offset + 1
		}
	}
	return 0
}

// makeOverlayable copies the package's module out of the module cache, where go allows no overlay.
func (j *job) makeOverlayable() error {
	m := j.pkg.Module
	if m == nil || m.Dir == "" || !strings.HasPrefix(m.Dir, j.settings.GOMODCACHE+string(filepath.Separator)) {
		return nil
	}
	j.copied = filepath.Join(j.scratch, "module")
	j.pkg.Dir = j.copied + strings.TrimPrefix(j.pkg.Dir, m.Dir)
	if err := os.CopyFS(j.copied, os.DirFS(m.Dir)); err != nil {
		return err
	}
	if _, err := os.Stat(filepath.Join(j.copied, "go.mod")); err != nil {
		return os.WriteFile(filepath.Join(j.copied, "go.mod"), []byte("module "+m.Path+"\n"), 0o666)
	}
	return nil
}
