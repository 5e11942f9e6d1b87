package sys

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/fstest"
	"time"
)

func TestContainer(t *testing.T) {
	type limits struct {
		milliCPUs, memory uint64
		overQuota         time.Duration
	}
	mount := func(root, point, kindAndOptions string) string {
		return "30 25 0:26 " + root + " " + point + " rw,nosuid shared:4 - " + kindAndOptions + "\n"
	}
	const version2 = "cgroup2 cgroup2 rw,nsdelegate"
	for name, c := range map[string]struct {
		groups, mounts string
		files          map[string]string
		want           limits
	}{
		"none": {},
		"version 2, limited by a parent": {"0::/a/b\n", mount("/", "/cg", version2), map[string]string{
			"a/b/cpu.max": "max 100000\n", "a/b/memory.max": "2048\n", "a/b/cpu.stat": "throttled_usec 0\n",
			"a/cpu.max": "150000 100000\n", "a/memory.max": "1024\n", "a/cpu.stat": "nr_throttled 3\nthrottled_usec 7\n",
		}, limits{1500, 1024, 7 * time.Microsecond}},
		"memory.high": {"0::/\n", mount("/", "/cg", version2), map[string]string{
			"memory.max": "2048\n", "memory.high": "512\n",
		}, limits{memory: 512}},
		"a mount of a part, with a space in its name": {
			"0::/pod 1/app\n",
			mount("/", "/", "ext4 /dev/a rw") + mount("/pod", "/cg/other", version2) +
				mount(`/pod\0401`, `/cg/my\040groups`, version2),
			map[string]string{"my groups/app/memory.max": "1024\n", "other/memory.max": "1\n", "memory.max": "2\n"},
			limits{memory: 1024},
		},
		"a group outside the mount": {"0::/../other\n", mount("/", "/cg/inner", version2), map[string]string{
			"inner/memory.max": "1\n", "other/memory.max": "2\n",
		}, limits{}},
		"version 1, seen from inside": {
			"4:cpu,cpuacct:/docker/x\n3:memory:/docker/x\n",
			mount("/docker/x", "/cg/set", "cgroup cgroup rw,cpuset") +
				mount("/docker/x", "/cg/c", "cgroup cgroup rw,cpuacct,cpu") +
				mount("/docker/x", "/cg/m", "cgroup cgroup rw,memory"),
			map[string]string{
				"c/cpu.cfs_quota_us": "50000\n", "c/cpu.cfs_period_us": "100000\n", "c/cpu.stat": "throttled_time 9\n",
				"m/memory.limit_in_bytes": "4096\n",
			},
			limits{500, 4096, 9},
		},
		"version 1, unlimited": {
			"4:cpu,memory:/\nnonsense\n",
			"nonsense\n" + mount("/", "/cg", "cgroup cgroup rw,cpu,memory"),
			map[string]string{
				"cpu.cfs_quota_us": "-1\n", "cpu.cfs_period_us": "100000\n",
				"memory.limit_in_bytes": "9223372036854771712\n",
			},
			limits{},
		},
	} {
		files := fstest.MapFS{
			"proc/self/cgroup":    {Data: []byte(c.groups)},
			"proc/self/mountinfo": {Data: []byte(c.mounts)},
		}
		for path, content := range c.files {
			files["cg/"+path] = &fstest.MapFile{Data: []byte(content)}
		}
		found := containerIn(files)
		if got := (limits{found.MilliCPUs, found.Memory, found.OverQuota()}); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestFunctions(t *testing.T) {
	all := slices.Collect(Functions)
	for name, want := range map[string]bool{"runtime.main": true, "main.main": true, "testing.tRunner": true, "net/http.Get": false} {
		if got := slices.Contains(all, name); got != want {
			t.Errorf("%s is among %d functions: got %v, want %v", name, len(all), got, want)
		}
	}
}

func TestKeptOutput(t *testing.T) {
	path := filepath.Join(t.TempDir(), "run.json")
	for _, c := range []struct{ keep, want bool }{{true, true}, {true, false}, {false, true}} {
		file, err := Output{Pattern: path, Keep: c.keep}.Create()
		if err != nil {
			t.Fatal(err)
		}
		file.WriteString("[]")
		if file.Close(); (file.Name() == path) != c.want {
			t.Errorf("with Keep %v: got %s; want the name that was asked for: %v", c.keep, file.Name(), c.want)
		}
	}
	if files, _ := os.ReadDir(filepath.Dir(path)); len(files) != 2 {
		t.Errorf("got %d files, want 2", len(files))
	}
}
