package released

import (
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"reflect"
	"strings"
	"testing"

	"github.com/gonvtx/gonvtx/internal/testenv"
)

// testKeys holds the command against the files that 1f8c8c2 wrote: two recordings, and its JSON about them.
func testKeys(t *testing.T, command string) {
	const dir = "testdata/1f8c8c2"
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct {
		name string
		args []string
		same []string // the keys whose values were measured, and so must not change
	}{
		{"stalls", strings.Fields("stalls --format=json before.json.gz"), []string{"version", "complete", "idle_share", "totals"}},
		{"ranks", strings.Fields("stalls --format=json before.json.gz after.json.gz"), []string{"version", "idle_share", "totals"}},
		{"diff", strings.Fields("diff --format=json before.json.gz after.json.gz"), []string{"version", "change"}},
		// This test's own binary imports gonvtx, and ends at once if it is given no test to run.
		{"tune", []string{"tune", "--format=json", "--recorder", "--budget=2s", self, "--", "-test.run=^$"}, []string{"version"}},
	} {
		t.Run(test.name, func(t *testing.T) {
			saved, err := os.ReadFile(testenv.Unpack(t, dir+"/"+test.name+".want.gz"))
			if err != nil {
				t.Fatal(err)
			}
			cmd := exec.Command(command, test.args...)
			cmd.Dir = dir
			printed, err := cmd.Output()
			if err != nil {
				t.Fatalf("%s: %v", cmd, err)
			}
			got, want := decode(t, printed).(map[string]any), decode(t, saved).(map[string]any)
			compareKeys(t, "", got, want)
			for _, key := range test.same {
				if !reflect.DeepEqual(got[key], want[key]) {
					t.Errorf("%s: got %v, want %v", key, got[key], want[key])
				}
			}
		})
	}
	t.Run("baseline", func(t *testing.T) {
		got := testenv.Run(t, dir, command, "diff", "--fail-over=0%", "stalls.want.gz", "after.json.gz")
		for _, want := range []string{"Better: the run took 242 ms before", "main.newBatch"} {
			if !strings.Contains(got, want) {
				t.Errorf("got no %q in:\n%s", want, got)
			}
		}
	})
}

func decode(t *testing.T, text []byte) (value any) {
	t.Helper()
	if err := json.Unmarshal(text, &value); err != nil {
		t.Fatalf("got %v from %.200q, want JSON", err, text)
	}
	return value
}

// byName has the endings of the paths whose keys are data, such as the names of causes or of variables.
var byName = []string{".causes", ".env"}

// compareKeys checks that got has every key of want, with a value of the same type. A figure that is not known is null.
func compareKeys(t *testing.T, path string, got, want any) {
	if got == nil || want == nil {
		return
	}
	if reflect.TypeOf(got) != reflect.TypeOf(want) {
		t.Errorf("%s: got a %T, want a %T", path, got, want)
		return
	}
	switch want := want.(type) {
	case map[string]any:
		for _, ending := range byName {
			if strings.HasSuffix(path, ending) {
				return
			}
		}
		for key, value := range want {
			member, ok := got.(map[string]any)[key]
			if !ok {
				t.Errorf("%s.%s is missing", path, key)
			}
			compareKeys(t, path+"."+key, member, value)
		}
	case []any:
		if got := got.([]any); len(got) > 0 && len(want) > 0 {
			compareKeys(t, path+"[0]", got[0], commonPart(want))
		}
	}
}

// commonPart returns the first row, less the keys that some other lacks, since rows may come in another order.
func commonPart(rows []any) any {
	first, isObject := rows[0].(map[string]any)
	if !isObject {
		return rows[0]
	}
	common := maps.Clone(first)
	for _, row := range rows {
		maps.DeleteFunc(common, func(key string, _ any) bool {
			_, ok := row.(map[string]any)[key]
			return !ok
		})
	}
	return common
}
