package sys

import (
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A Container is the limits of the process's control groups. 0 means none.
type Container struct {
	MilliCPUs, Memory uint64

	files fs.FS
	// The file that counts the time over the CPU quota, its key, and the key's unit.
	statFile, statKey string
	statUnit          time.Duration
}

// noMemoryLimit is less than what version 1 of control groups writes for "none".
const noMemoryLimit = 1 << 60

// ThisContainer reads the limits. Where there are no control groups it finds none.
func ThisContainer() Container { return containerIn(os.DirFS("/")) }

func containerIn(files fs.FS) Container {
	c := Container{files: files}
	groups, _ := fs.ReadFile(files, "proc/self/cgroup")
	mounts := cgroupMounts(files)
	for line := range strings.Lines(string(groups)) {
		parts := strings.SplitN(strings.TrimSuffix(line, "\n"), ":", 3)
		if len(parts) < 3 {
			continue
		}
		controllers, group := parts[1], parts[2]
		// A parent's limit binds too.
		for _, dir := range groupFolders(mounts, controllers, group) {
			c.readGroup(controllers, dir)
		}
	}
	return c
}

func (c *Container) readGroup(controllers, dir string) {
	has := func(name string) bool { return slices.Contains(strings.Split(controllers, ","), name) }
	if controllers == "" { // version 2
		c.limitMemory(c.number(dir, "memory.max", 0))
		// Over this one the kernel does not kill the process, but it slows it to a crawl.
		c.limitMemory(c.number(dir, "memory.high", 0))
		c.limitCPU(c.number(dir, "cpu.max", 0), c.number(dir, "cpu.max", 1), dir, "throttled_usec", time.Microsecond)
	}
	if has("memory") {
		c.limitMemory(c.number(dir, "memory.limit_in_bytes", 0))
	}
	if has("cpu") {
		c.limitCPU(c.number(dir, "cpu.cfs_quota_us", 0), c.number(dir, "cpu.cfs_period_us", 0), dir, "throttled_time", time.Nanosecond)
	}
}

// number returns one word of a file, or 0 if that is "max", -1 or missing.
func (c *Container) number(dir, name string, index int) (n uint64) {
	content, _ := fs.ReadFile(c.files, path.Join(dir, name))
	if words := strings.Fields(string(content)); index < len(words) {
		n, _ = strconv.ParseUint(words[index], 10, 63)
	}
	return n
}

func (c *Container) limitMemory(bytes uint64) {
	if bytes > 0 && bytes < noMemoryLimit && (c.Memory == 0 || bytes < c.Memory) {
		c.Memory = bytes
	}
}

func (c *Container) limitCPU(quota, period uint64, dir, key string, unit time.Duration) {
	if quota > 0 && period > 0 && (c.MilliCPUs == 0 || quota*1000/period < c.MilliCPUs) {
		c.MilliCPUs, c.statFile, c.statKey, c.statUnit = max(quota*1000/period, 1), path.Join(dir, "cpu.stat"), key, unit
	}
}

// OverQuota returns the total time for which the CPU quota has stopped the container.
func (c *Container) OverQuota() time.Duration {
	if c.statFile == "" {
		return 0
	}
	content, _ := fs.ReadFile(c.files, c.statFile)
	_, rest, _ := strings.Cut(string(content), c.statKey+" ")
	text, _, _ := strings.Cut(rest, "\n")
	n, _ := strconv.ParseInt(text, 10, 64)
	return time.Duration(n) * c.statUnit
}
