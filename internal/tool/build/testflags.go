package build

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// The flags of go test, by who takes them. The test binary spells its own with "test." before the name.
var (
	testSwitches = []string{"artifacts", "benchmem", "failfast", "fullpath", "short", "v"}
	testValues   = []string{
		"bench", "benchtime", "blockprofile", "blockprofilerate", "count", "coverprofile", "cpu", "cpuprofile", "list", "memprofile",
		"memprofilerate", "mutexprofile", "mutexprofilefraction", "outputdir", "parallel", "run", "shuffle", "skip", "timeout", "trace",
	}
	buildSwitches = []string{"a", "asan", "buildvcs", "cover", "linkshared", "modcacherw", "msan", "race", "trimpath", "work", "x"}

	// refusedTestFlags need go test itself to run the binary, or not to.
	refusedTestFlags = map[string]string{
		"c":    "gonvtx test builds the tests and runs them",
		"o":    "gonvtx test keeps no binary; to name the report, put -o before the package",
		"n":    "gonvtx test builds the tests and runs them",
		"exec": "gonvtx test runs the tests itself",
		"fuzz": "go test does not profile while fuzzing either; -run runs the seeds",
		"json": "pass -v=test2json, and pipe the output through go tool test2json",
	}
)

// SplitTestFlags sorts what go test takes after the package into flags for the
// build and arguments for the test binary, with the defaults that go test adds.
func SplitTestFlags(args []string) (buildFlags, binaryArgs []string, err error) {
	wd, err := os.Getwd()
	if err != nil {
		return nil, nil, err
	}
	// Unlike the rest, profiles and artifacts belong where the user is.
	binaryArgs = []string{"-test.paniconexit0", "-test.timeout=10m0s", "-test.outputdir=" + wd}
	var theirs []string // last, since the binary reads no flags after an operand
	for i := 0; i < len(args); i++ {
		arg := args[i]
		name, value := splitFlag(arg)
		testName := strings.TrimPrefix(name, "test.")
		isTestValue, isBuildValue := slices.Contains(testValues, testName), slices.Contains(valueFlags, name)
		switch {
		case arg == "--":
			return buildFlags, slices.Concat(binaryArgs, theirs, args[i:]), nil
		case !strings.HasPrefix(arg, "-"):
			theirs = append(theirs, arg)
			continue
		case name == "args":
			return buildFlags, slices.Concat(binaryArgs, theirs, args[i+1:]), nil
		case refusedTestFlags[name] != "":
			return nil, nil, fmt.Errorf("-%s does not apply: %s", name, refusedTestFlags[name])
		case (isTestValue || isBuildValue) && !strings.Contains(arg, "="):
			if i++; i == len(args) {
				return nil, nil, fmt.Errorf("%s needs a value", arg)
			}
			value, arg = args[i], arg+"="+args[i]
		}
		switch {
		case testName == "outputdir" && !filepath.IsAbs(value):
			binaryArgs = append(binaryArgs, "-test.outputdir="+filepath.Join(wd, value))
		case isTestValue || slices.Contains(testSwitches, testName):
			binaryArgs = append(binaryArgs, "-test."+strings.TrimPrefix(strings.TrimLeft(arg, "-"), "test."))
			if testName == "coverprofile" {
				buildFlags = append(buildFlags, "-cover")
			}
		case isBuildValue || slices.Contains(buildSwitches, name):
			buildFlags = append(buildFlags, arg)
		default:
			theirs = append(theirs, arg)
		}
	}
	return buildFlags, append(binaryArgs, theirs...), nil
}
