package sink

import "unicode/utf8"

// MaxText is the length in bytes past which text is cut.
const MaxText = 4096

// AppendText converts s, reusing the memory of buf. Each NUL and each byte of
// invalid UTF-8 becomes U+FFFD, and text that is too long ends in "…".
func AppendText(buf []byte, s string) Text { return appendText(buf, s, MaxText) }

// NewLongText is NewText for gonvtx's own messages, which are never cut.
func NewLongText(s string) Text { return appendText(nil, s, 3*len(s)) }

func appendText(buf []byte, s string, limit int) Text {
	buf = buf[:0]
	if len(s) <= limit && isPlain(s) {
		buf = append(buf, s...)
	} else {
		for _, r := range s {
			if r == 0 {
				r = utf8.RuneError
			}
			if len(buf)+utf8.RuneLen(r) > limit {
				buf = append(buf, "…"...)
				break
			}
			buf = utf8.AppendRune(buf, r)
		}
	}
	return append(buf, 0)[:len(buf)]
}

// NewText converts s as AppendText does.
func NewText(s string) Text {
	return AppendText(make([]byte, 0, min(len(s), MaxText)+1), s)
}

func isPlain(s string) bool {
	for i := range len(s) {
		if s[i] == 0 || s[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}
