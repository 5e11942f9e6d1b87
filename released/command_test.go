package released

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/gonvtx/gonvtx/internal/testenv"
)

func TestCommand(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds the command")
	}
	dir := t.TempDir()
	command := filepath.Join(dir, "gonvtx.exe")
	testenv.Run(t, "", "go", "build", "-o", command, "../cmd/gonvtx")

	// Flags are read in order, so help is printed only if all before it were accepted.
	for _, line := range []string{
		"stalls --format json -o a --output a --min-gap 1ms --between a --fail-over 5% --nsys a",
		"profile -o a --output a -f --force --callbacks gc --nsys a --recorder --nsys-flag a --build-flag a --min-gap 1ms --between a",
		"doctor --nsys a",
		"stalls --from 1s --to 2s",
		"profile --delay 1s --duration 1s --max-size 1MiB --fail-over 5% --from 1s --to 2s",
		"test -o a --output a -f --force --callbacks gc --nsys a --recorder --nsys-flag a --build-flag a --min-gap 1ms",
		"test --between a --delay 1s --duration 1s --max-size 1MiB --fail-over 5% --from 1s --to 2s",
		"diff --format json -o a --output a --fail-over 5% --min-gap 1ms --between a --from 1s --to 2s --nsys a",
		"build -o a -tags a",
		"profile --count 2",
		"test --count 2",
		"tune --max-memory 1GiB --budget 1s --metric (a) --higher-is-better --format json",
		"tune --between a --nsys a --recorder --build-flag a",
		"watch --listen a:1 --every 1s --for 1s --keep a --keep-size 1MiB --token-file a",
		"watch --min-gap 1ms --between a --build-flag a",
	} {
		if out, err := exec.Command(command, strings.Fields(line+" --help")...).CombinedOutput(); err != nil || !strings.Contains(string(out), "Usage:") {
			t.Errorf("gonvtx %s --help: got %v and %q, want the help", line, err, out)
		}
	}

	// Each .want file is what the release printed for the file beside it.
	for name, path := range map[string]string{"recording": "testdata/recording.json", "export": testenv.Unpack(t, "testdata/export.sqlite.gz")} {
		t.Run(name, func(t *testing.T) {
			want, err := os.ReadFile("testdata/" + name + ".want")
			if err != nil {
				t.Fatal(err)
			}
			compare(t, "", []byte(testenv.Run(t, "", command, "stalls", "--format=json", path)), want)
		})
	}

	for name, line := range map[string]string{
		"stalls": "stalls --format=json before.json.gz",
		"ranks":  "stalls --format=json before.json.gz after.json.gz",
		"diff":   "diff --format=json before.json.gz after.json.gz",
	} {
		t.Run("aa31d20/"+name, func(t *testing.T) {
			want, err := os.ReadFile(testenv.Unpack(t, "testdata/aa31d20/"+name+".want.gz"))
			if err != nil {
				t.Fatal(err)
			}
			got := testenv.Run(t, "testdata/aa31d20", command, strings.Fields(line)...)
			compare(t, "", []byte(got), want)
		})
	}
	t.Run("aa31d20/baseline", func(t *testing.T) { testBaseline(t, command) })
	t.Run("1f8c8c2", func(t *testing.T) { testKeys(t, command) })
}

// The JSON that an earlier release wrote for a report serves as a baseline.
func testBaseline(t *testing.T, command string) {
	baseline := testenv.Unpack(t, "testdata/aa31d20/stalls.want.gz")
	got := testenv.Run(t, "testdata/aa31d20", command, "diff", "--fail-over=0%", baseline, "after.json.gz")
	for _, want := range []string{"Better: the run took 304 ms before", "main.newBatch"} {
		if !strings.Contains(got, want) {
			t.Errorf("got no %q in:\n%s", want, got)
		}
	}
}

// Sentences may be reworded, and the JSON may gain keys.
var prose = regexp.MustCompile(`\.(verdict|notes|advice|text)$`)

// The advice may get better, so its order may change and a kind may fall out of use. So may the estimate of noise.
var judgement = regexp.MustCompile(`\.(remedies|noise|noise_ns)$`)

// compare checks that got has every key of want, with the same value.
func compare(t *testing.T, path string, got, want json.RawMessage) {
	var gotObject, wantObject map[string]json.RawMessage
	var gotList, wantList []json.RawMessage
	switch {
	case len(got) == 0:
		t.Errorf("%s is missing, want %.60s", path, want)
	case judgement.MatchString(path):
		compareKeys(t, path, decode(t, got), decode(t, want))
	case prose.MatchString(path):
		if got[0] != want[0] {
			t.Errorf("%s: got %.60s, want the type of %.60s", path, got, want)
		}
	case json.Unmarshal(want, &wantObject) == nil && json.Unmarshal(got, &gotObject) == nil:
		for key, value := range wantObject {
			compare(t, path+"."+key, gotObject[key], value)
		}
	case json.Unmarshal(want, &wantList) == nil && json.Unmarshal(got, &gotList) == nil && len(gotList) == len(wantList):
		for i := range wantList {
			compare(t, fmt.Sprintf("%s[%d]", path, i), gotList[i], wantList[i])
		}
	case string(got) != string(want):
		t.Errorf("%s: got %.200s, want %.200s", path, got, want)
	}
}
