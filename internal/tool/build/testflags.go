package build

import (
	"fmt"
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

// IsBenchFlag reports whether arg is the flag by which go test, or a test binary, runs benchmarks.
func IsBenchFlag(arg string) bool {
	name, _ := splitFlag(arg)
	return strings.HasPrefix(arg, "-") && strings.TrimPrefix(name, "test.") == "bench"
}

// SplitTestFlags sorts what go test takes after the package into flags for the
// build and arguments for the test binary, with the defaults that go test adds.
func SplitTestFlags(args []string) (buildFlags, binaryArgs []string, err error) {
	binaryArgs = []string{"-test.paniconexit0", "-test.timeout=10m0s"}
	var theirs []string // last, since the binary reads no flags after an operand
	var outputDir, coverProfile string
	for len(args) > 0 {
		arg := args[0]
		args = args[1:]
		name, value := splitFlag(arg)
		testName := strings.TrimPrefix(name, "test.")
		isTestValue, isBuildValue := slices.Contains(testValues, testName), slices.Contains(valueFlags, name)
		switch {
		case arg == "--":
			theirs, args = slices.Concat(theirs, []string{arg}, args), nil
			continue
		case !strings.HasPrefix(arg, "-"):
			theirs = append(theirs, arg)
			continue
		case name == "args":
			theirs, args = append(theirs, args...), nil
			continue
		case refusedTestFlags[name] != "":
			return nil, nil, fmt.Errorf("-%s does not apply: %s", name, refusedTestFlags[name])
		case (isTestValue || isBuildValue) && !strings.Contains(arg, "="):
			if len(args) == 0 {
				return nil, nil, fmt.Errorf("%s needs a value", arg)
			}
			value, arg, args = args[0], arg+"="+args[0], args[1:]
		}
		switch {
		case testName == "outputdir":
			outputDir = value
		case testName == "coverprofile":
			coverProfile = value
		case isTestValue || slices.Contains(testSwitches, testName):
			binaryArgs = append(binaryArgs, "-test."+strings.TrimPrefix(strings.TrimLeft(arg, "-"), "test."))
		case isBuildValue || slices.Contains(buildSwitches, name):
			buildFlags = append(buildFlags, arg)
		default:
			theirs = append(theirs, arg)
		}
	}
	// The tests run in their package's folder, but their profiles belong where the user is.
	if outputDir, err = filepath.Abs(outputDir); err != nil {
		return nil, nil, err
	}
	binaryArgs = append(binaryArgs, "-test.outputdir="+outputDir)
	if coverProfile != "" {
		if !filepath.IsAbs(coverProfile) { // the binary applies -test.outputdir to all but this
			coverProfile = filepath.Join(outputDir, coverProfile)
		}
		buildFlags, binaryArgs = append(buildFlags, "-cover"), append(binaryArgs, "-test.coverprofile="+coverProfile)
	}
	return buildFlags, append(binaryArgs, theirs...), nil
}
