package child

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/gonvtx/gonvtx/internal/live/sys"
)

// memoryPeriod is how often a run's memory is read. A program touches
// about 2 GB of fresh pages a second, so it passes its limit by about 20 MB.
const memoryPeriod = 10 * time.Millisecond

// AvailableMemory returns what a program could have without swapping, or the container's limit if that is less.
func AvailableMemory() (uint64, error) {
	available := readSizes("/proc/meminfo")["MemAvailable"]
	if available == 0 {
		return 0, errors.New("/proc does not say how much memory is available")
	}
	if limit := sys.ThisContainer().Memory; limit > 0 {
		return min(available, limit), nil
	}
	return available, nil
}

// Measure runs cmd, and kills it when ctx ends or its processes together hold more than maxMemory.
// It returns the most bytes that they held. At the end it kills every child that this process
// has gained, so nothing else may start one meanwhile.
func Measure(ctx context.Context, cmd *exec.Cmd, maxMemory uint64) (_ Exit, peak uint64, _ error) {
	// A shell can leave this process children that are not the program's, as with "> >(tee log)".
	earlier := childrenOf(os.Getpid())
	gained := func() []int {
		return slices.DeleteFunc(childrenOf(os.Getpid()), func(pid int) bool { return slices.Contains(earlier, pid) })
	}
	defer adoptOrphans(gained)()
	// The program dies with this process, even on SIGKILL. That signal is tied to the thread that started it.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	forgetOwnPeak()
	p, err := Start(cmd)
	if err != nil {
		return Exit{}, 0, err
	}
	seen := p.watchMemory(ctx, maxMemory, gained)
	p.Signal(os.Kill)
	exit := p.Wait()
	return exit, peakAtExit(exit, seen), nil
}

// watchMemory returns the peak of the program and the processes under it,
// once that is over limit, or the program or ctx has ended.
func (p *Process) watchMemory(ctx context.Context, limit uint64, children func() []int) (peak uint64) {
	tick := time.NewTicker(memoryPeriod)
	defer tick.Stop()
	// The program is named as well, for a kernel that does not list children.
	processes := map[int]bool{p.Pid: true}
	for count := 0; ; count++ {
		// Finding the processes reads a file for each thread, so it is done less often.
		if count%5 == 0 {
			addWithDescendants(processes, children())
		}
		var sum uint64
		for pid := range processes {
			sizes := readSizes(fmt.Sprintf("/proc/%d/status", pid))
			if len(sizes) == 0 {
				delete(processes, pid)
			}
			sum += sizes["VmRSS"]
			peak = max(peak, sum, sizes["VmHWM"])
		}
		if peak > limit {
			return peak
		}
		select {
		case <-ctx.Done():
			return peak
		case <-p.Gone:
			return peak
		case <-tick.C:
		}
	}
}

// peakAtExit corrects the peak that was seen with the kernel's own figure, which misses no moment. A child
// shares this process's memory until it calls exec, and that figure counts it, so a small one is only a bound.
func peakAtExit(exit Exit, seen uint64) uint64 {
	peak := exit.maxRSS << 10
	// The kernel counts pages on each CPU and adds them up late, so its two figures differ a little.
	own := readSizes("/proc/self/status")["VmHWM"]
	if peak <= own+own/8 && seen > 0 {
		return seen
	}
	return max(peak, seen)
}

// forgetOwnPeak lowers this process's recorded peak to what it holds now, so that peakAtExit can tell more programs'.
func forgetOwnPeak() {
	const resetPeak = "5"
	os.WriteFile("/proc/self/clear_refs", []byte(resetPeak), 0)
}

// adoptOrphans makes this process the parent of those that a program leaves behind, even in
// another session. The function that it returns kills the children, and so in turn theirs.
func adoptOrphans(children func() []int) (killThem func()) {
	unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
	return func() {
		defer unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 0, 0, 0, 0)
		// The children of those that die become ours, so this goes on until none is left.
		for killed := true; killed; {
			killed = false
			for _, pid := range children() {
				if syscall.Kill(pid, syscall.SIGKILL) == nil {
					syscall.Wait4(pid, nil, 0, nil)
					killed = true
				}
			}
		}
	}
}

// KillMarked kills the processes that were started with that entry in their environment.
func KillMarked(entry string) {
	paths, _ := filepath.Glob("/proc/[0-9]*/environ")
	for _, path := range paths {
		environment, _ := os.ReadFile(path)
		pid, err := strconv.Atoi(filepath.Base(filepath.Dir(path)))
		if err == nil && slices.Contains(strings.Split(string(environment), "\x00"), entry) {
			syscall.Kill(pid, syscall.SIGKILL)
		}
	}
}

func addWithDescendants(processes map[int]bool, pids []int) {
	for _, pid := range pids {
		processes[pid] = true
		addWithDescendants(processes, childrenOf(pid))
	}
}

func childrenOf(pid int) (children []int) {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, path := range lists {
		list, _ := os.ReadFile(path)
		for word := range strings.FieldsSeq(string(list)) {
			if child, err := strconv.Atoi(word); err == nil {
				children = append(children, child)
			}
		}
	}
	return children
}

// readSizes returns the lines such as "VmRSS: 12 kB" of a file in /proc, in bytes.
func readSizes(path string) map[string]uint64 {
	content, _ := os.ReadFile(path)
	sizes := map[string]uint64{}
	for line := range strings.Lines(string(content)) {
		name, value, _ := strings.Cut(line, ":")
		if number, isSize := strings.CutSuffix(value, " kB\n"); isSize {
			kibibytes, _ := strconv.ParseUint(strings.TrimSpace(number), 10, 64)
			sizes[name] = kibibytes << 10
		}
	}
	return sizes
}
