package testenv

import (
	"cmp"
	"os"
	"path/filepath"
	"testing"
)

// FakeCUDA builds a fake CUDA driver and a fake CUPTI into dir, which a program
// then needs on its LD_LIBRARY_PATH. The files in testdata/fakecuda list the
// variables that make them misbehave.
func FakeCUDA(t testing.TB, dir string) {
	t.Helper()
	source := filepath.Join(Root(), "internal", "testenv", "testdata", "fakecuda")
	abi := filepath.Join(Root(), "internal", "live", "source", "gpu")
	for file, library := range map[string]string{"cuda.c": "libcuda.so.1", "cupti.c": "libcupti.so.13"} {
		path := filepath.Join(dir, library)
		Run(t, source, "gcc", "-shared", "-fPIC", "-I"+abi, "-Wl,-soname,"+library, "-o", path, file)
	}
}

// CUPTIReleases are the releases of CUDA whose CUPTI is tested.
var CUPTIReleases = []string{"12.9", "13.2"}

// CUPTI returns the folder whose "include" and "lib" hold NVIDIA's CUPTI for that release of CUDA.
func CUPTI(t testing.TB, release string) string {
	t.Helper()
	home, _ := os.UserHomeDir()
	cache := cmp.Or(os.Getenv("XDG_CACHE_HOME"), filepath.Join(home, ".cache"))
	headers, _ := filepath.Glob(filepath.Join(cache, "gonvtx", "cupti", release, "targets", "*", "include", "cupti.h"))
	if len(headers) == 0 {
		Missing(t, "CUPTI "+release, "run scripts/install-cupti")
	}
	return filepath.Dir(filepath.Dir(headers[0]))
}
