package build

import (
	"context"
	"slices"
	"strings"
)

// InheritedTestFlags returns the flags in GOFLAGS that go test would give to a test binary.
func InheritedTestFlags(ctx context.Context) (flags []string, _ error) {
	settings, err := queryOne[goSettings](&goCommand{ctx: ctx}, "env", "-json", "GOFLAGS")
	for _, word := range goflagsWord.FindAllStringSubmatch(settings.GOFLAGS, -1) {
		flag := word[1] + word[2] + word[3]
		name, _ := splitFlag(flag)
		name = strings.TrimPrefix(name, "test.")
		if slices.Contains(testSwitches, name) || slices.Contains(testValues, name) && strings.Contains(flag, "=") {
			flags = append(flags, flag)
		}
	}
	return flags, err
}
