package recorder

import (
	"bytes"
	"cmp"
	"os"
)

// padding follows every write to a file and is overwritten by the next. So the
// file is whole JSON whenever the program dies, and a full disk still has room
// for the recording's last words.
var padding = append(bytes.Repeat([]byte(" "), lastWordsBytes-len(trailer)), trailer...)

// A file is a destination that can be written anywhere.
type file struct {
	*os.File
	size   int64 // without the padding
	isLent bool  // its owner closes it
}

func (f *file) append(events []byte) error {
	if _, err := f.WriteAt(append(events, padding...), f.size); err != nil {
		return err
	}
	f.size += int64(len(events))
	return nil
}

func (*file) hurry() {}

func (f *file) close(lastWords []byte) error {
	if len(lastWords)+len(trailer) > lastWordsBytes {
		lastWords = nil
	}
	n, err := f.WriteAt(append(lastWords, trailer...), f.size)
	err = cmp.Or(err, f.Truncate(f.size+int64(n)))
	if f.isLent {
		return err
	}
	return cmp.Or(err, f.File.Close())
}
