package gpu

import "strings"

// shortName returns the name that a programmer gave a kernel, without its
// namespaces, template arguments and parameters. That is what nsys calls the
// short name. It is a part of symbol, or all of it if that is not a C++ name.
//
// A C++ symbol spells each identifier after its length. The kernel's is the
// only one, or the last of the list that "N" opens. A kernel is never a member
// of a class, so that list ends at the first template argument.
func shortName(symbol string) string {
	rest, isMangled := strings.CutPrefix(symbol, "_Z")
	if !isMangled {
		return symbol
	}
	rest, isNested := strings.CutPrefix(rest, "N")
	rest = strings.TrimPrefix(rest, "St") // std::
	name := symbol
	for {
		rest = strings.TrimPrefix(rest, "L") // static
		length, digits := 0, 0
		for digits < len(rest) && rest[digits] >= '0' && rest[digits] <= '9' && length < len(rest) {
			length = 10*length + int(rest[digits]-'0')
			digits++
		}
		if length == 0 || digits+length > len(rest) {
			return name
		}
		name, rest = rest[digits:digits+length], rest[digits+length:]
		if !isNested {
			return name
		}
	}
}
