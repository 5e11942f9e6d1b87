package load

import (
	"fmt"
	"os"
	"path/filepath"
)

// checkSettled refuses a SQLite file that is not the whole truth: its latest
// changes are in a write-ahead log, or a rollback journal has yet to undo half
// of a change. SQLite keeps both beside the file that any links lead to.
func checkSettled(path string) error {
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return nil // it has no name, and so nothing beside it
	}
	const fix = `close the program that has it open, or if there is none, open it once with sqlite3 and run ".tables"`
	switch {
	case inUse(target + "-wal"):
		return fmt.Errorf("has changes that are only in its -wal file, %s-wal; %s", target, fix)
	case inUse(target + "-journal"):
		return fmt.Errorf("holds half of a change, which its -journal file, %s-journal, has yet to undo; %s", target, fix)
	}
	return nil
}

// inUse reports whether there is a log or a journal at path that SQLite would
// act on. It retires one by deleting it, emptying it or zeroing its header.
func inUse(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return true
	}
	defer file.Close()
	var first [1]byte
	_, err = file.Read(first[:])
	return err != nil || first[0] != 0
}
