package words

import (
	"strconv"
	"strings"
	"unicode"
)

// Printable makes any text safe for a terminal, and honest anywhere: whatever
// could move the cursor or reorder the line is spelled out.
func Printable(s string) string {
	var b strings.Builder
	for _, r := range s {
		if unicode.IsGraphic(r) {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return b.String()
}
