package run

import (
	"crypto/rand"
	"os"
	"path/filepath"
)

// Aside is older files that have made way for a run's, by their own paths. They
// are kept under hidden names until the run has something to put in their place.
type Aside map[string]string

// Add moves a file out of the way.
func (a Aside) Add(path string) error {
	hidden := filepath.Join(filepath.Dir(path), ".replaced-"+rand.Text())
	err := os.Rename(path, hidden)
	if err == nil {
		a[path] = hidden
	}
	return err
}

// Settle removes the files that isReplaced is true of, and puts the others back.
func (a Aside) Settle(isReplaced func(path string) bool) {
	for path, hidden := range a {
		if isReplaced(path) {
			os.Remove(hidden)
		} else {
			os.Rename(hidden, path)
		}
	}
	clear(a)
}
