package load

import (
	"debug/elf"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/gonvtx/gonvtx/internal/event"
	"github.com/gonvtx/gonvtx/internal/testenv"
)

func TestNamesOfCFunctions(t *testing.T) {
	l := library{NativeLibrary: event.NativeLibrary{Name: "libz.so.1", ID: "ab12"}}
	for symbol, want := range map[string]string{
		"":                                       "libz.so.1+0x5a30",
		"deflate":                                "deflate",
		"fill_window.part.0":                     "fill_window",
		"memcpy@@GLIBC_2.14":                     "memcpy",
		"_cgo_0a1b2c3d4e5f_Cfunc_open":           "open",
		"_ZN4demo5ModelIfE6decodeEl":             "demo::Model::decode",
		"_ZN4demo4workEl.cold":                   "demo::work",
		"_ZN4core3fmt5write17h0123456789abcdefE": "core::fmt::write",
		"_ZN4demo":                               "_ZN4demo",
		".hidden":                                ".hidden",
	} {
		if got := l.nameOf(symbol, 0x5a30); got != want {
			t.Errorf("got %q for %q, want %q", got, symbol, want)
		}
	}
}

func TestDebugSymbolsNameAStrippedLibrary(t *testing.T) {
	if testing.Short() {
		t.Skip("builds a library")
	}
	folder := t.TempDir()
	os.Mkdir(filepath.Join(folder, "ab"), 0o777)
	os.WriteFile(filepath.Join(folder, "a.c"), []byte("static void hidden(void) {}\nvoid shown(void) { hidden(); }\n"), 0o666)
	testenv.Run(t, folder, "gcc", "-shared", "-fPIC", "-o", "ab/12.debug", "a.c")
	file, err := elf.Open(filepath.Join(folder, "ab/12.debug"))
	if err != nil {
		t.Skip("the system's libraries are not ELF")
	}
	defer file.Close()
	symbols, _ := file.Symbols()
	offset := symbols[slices.IndexFunc(symbols, func(s elf.Symbol) bool { return s.Name == "hidden" })].Value
	for id, want := range map[string]string{"ab12": "hidden", "ab13": "", "ab../ab/12": "", "": ""} {
		l := library{event.NativeLibrary{ID: id}, map[uint64]*nativeFunction{offset: {}}}
		l.findDebugSymbols(folder)
		if got := l.functions[offset].symbol; got != want {
			t.Errorf("got %q for the id %q, want %q", got, id, want)
		}
	}
}
