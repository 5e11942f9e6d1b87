package gpu

import (
	"bufio"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// driverPrefix and cuptiPrefix begin the names of the two libraries' files.
const driverPrefix, cuptiPrefix = "libcuda.so", "libcupti.so"

// HasDriver reports whether this machine seems to have CUDA's driver. It loads nothing.
func HasDriver() bool {
	paths := []string{"/dev/nvidiactl", "/dev/dxg"} // the second is WSL's
	for _, folder := range filepath.SplitList(os.Getenv("LD_LIBRARY_PATH")) {
		paths = append(paths, filepath.Join(folder, driverPrefix+".1"))
	}
	return slices.ContainsFunc(paths, func(path string) bool {
		_, err := os.Stat(path)
		return err == nil
	})
}

// mappedFiles yields the path of each file that is mapped into this process, perhaps more than once.
func mappedFiles(yield func(string) bool) {
	maps, err := os.Open("/proc/self/maps")
	if err != nil {
		return
	}
	defer maps.Close()
	previous := ""
	for lines := bufio.NewScanner(maps); lines.Scan(); {
		line := lines.Bytes()
		slash := slices.Index(line, '/')
		if slash < 0 || string(line[slash:]) == previous {
			continue
		}
		previous = string(line[slash:])
		if !yield(previous) {
			return
		}
	}
}

// Copies yields the copies of CUPTI for one major release of CUDA, best first.
// A process can hold only one, and the program may come to need it too, so the
// first are those that came with the program's own CUDA libraries.
func Copies(major int) iter.Seq[string] {
	name := fmt.Sprintf("%s.%d", cuptiPrefix, major)
	return func(yield func(string) bool) {
		var seen []string
		for folder := range folders {
			// A relative folder would let whoever can write to the working directory choose the code.
			if !filepath.IsAbs(folder) {
				continue
			}
			paths, _ := filepath.Glob(filepath.Join(folder, name+"*"))
			for _, path := range slices.Backward(paths) { // the names of later releases sort last
				file, err := filepath.EvalSymlinks(path)
				if err != nil || slices.Contains(seen, file) {
					continue
				}
				seen = append(seen, file)
				if !yield(file) {
					return
				}
			}
		}
	}
}

// underPrefix is where CUPTI lies in a toolkit, a conda environment or a Python installation.
var underPrefix = []string{
	"lib64", "lib", "extras/CUPTI/lib64", "targets/*/lib", "lib/*-linux-gnu",
	"lib/python3*/*-packages/nvidia/cu*/lib", "lib/go-xla/nvidia/cu*/lib",
}

// folders yields patterns for the folders that may hold CUPTI, best first.
func folders(yield func(string) bool) {
	var patterns []string
	for path := range mappedFiles {
		name, folder := filepath.Base(path), literal(filepath.Dir(path))
		switch {
		case strings.HasPrefix(name, "libcudart.so"), strings.HasPrefix(name, "libcublas.so"):
			// Python's wheels give each library a folder of its own.
			patterns = append(patterns, folder, folder+"/../../cuda_cupti/lib")
		case strings.Contains(name, "cuda_plugin"): // XLA's, in JAX's wheels
			patterns = append(patterns, folder+"/../../nvidia/cu*/lib")
		}
	}
	for _, folder := range filepath.SplitList(os.Getenv("LD_LIBRARY_PATH")) {
		patterns = append(patterns, literal(folder))
	}
	for _, prefix := range prefixes() {
		for _, folder := range underPrefix {
			patterns = append(patterns, filepath.Join(prefix, folder))
		}
	}
	// Nsight Systems and Nsight Compute bring a copy for each release of CUDA.
	patterns = append(patterns,
		"/opt/nvidia/nsight-systems*/*/target-linux-*", "/opt/nvidia/nsight-compute/*/host/target-linux-*",
		"/usr/local/cuda*/nsight-systems*/target-linux-*", "/usr/lib/*/nsight-systems/target-linux-*")
	if cache, err := os.UserCacheDir(); err == nil { // as scripts/install-nsys leaves it
		patterns = append(patterns, literal(cache)+"/gonvtx/nsys/*/nsight-compute-*/host/target-linux-*")
	}
	slices.Values(patterns)(yield)
}

// prefixes returns patterns for the installations that this process knows of.
func prefixes() (patterns []string) {
	add := func(prefix string) {
		if prefix != "" && !slices.Contains(patterns, prefix) {
			patterns = append(patterns, prefix)
		}
	}
	for _, variable := range []string{"CUDA_HOME", "CUDA_PATH", "VIRTUAL_ENV", "CONDA_PREFIX"} {
		add(literal(os.Getenv(variable)))
	}
	for _, folder := range filepath.SplitList(os.Getenv("PATH")) {
		if prefix, ok := strings.CutSuffix(filepath.Clean(folder), "/bin"); ok {
			add(literal(prefix))
		}
	}
	if home, err := os.UserHomeDir(); err == nil {
		add(literal(filepath.Join(home, ".local")))
	}
	usual := []string{"/usr/local/cuda", "/usr/local/cuda-*", "/opt/cuda", "/opt/conda", "/usr/local", "/usr"}
	for _, prefix := range usual {
		add(prefix)
	}
	return patterns
}

// literal returns a pattern that matches only that path.
func literal(path string) string {
	if !strings.ContainsAny(path, `*?[\`) {
		return path
	}
	return strings.NewReplacer(`*`, `\*`, `?`, `\?`, `[`, `\[`, `\`, `\\`).Replace(path)
}
