//go:build linux && amd64

package unwind

import (
	"debug/elf"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/gonvtx/gonvtx/internal/testenv"
)

// mapLibrary maps one of the system's libraries as code, and returns its path, content and address.
func mapLibrary(t testing.TB, name string) (path string, image []byte, base uint64) {
	path = strings.TrimSpace(testenv.Run(t, "", "gcc", "-print-file-name="+name))
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	info, _ := file.Stat()
	image, err = unix.Mmap(int(file.Fd()), 0, int(info.Size()), unix.PROT_READ|unix.PROT_EXEC, unix.MAP_PRIVATE)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { unix.Munmap(image) })
	return path, image, uint64(uintptr(unsafe.Pointer(&image[0])))
}

func newProcess(t testing.TB) *Process {
	p := New(1, 1)
	t.Cleanup(p.Close)
	return p
}

func TestRulesAgreeWithReadelf(t *testing.T) {
	for _, name := range []string{"libc.so.6", "libstdc++.so.6"} {
		path, _, base := mapLibrary(t, name)
		p, checked := newProcess(t), 0
		var columns []string
		var start, end uint64
		// A function's table has a row for each rule: its address, the top, and where each register is saved.
		for line := range strings.Lines(testenv.Run(t, "", "readelf", "--debug-dump=frames-interp,no-follow-links", path)) {
			row := strings.Fields(line)
			switch {
			case strings.Contains(line, " FDE "):
				fmt.Sscanf(row[len(row)-1], "pc=%x..%x", &start, &end)
			case strings.Contains(line, " CIE"):
				end = 0
			case len(row) > 0 && row[0] == "LOC":
				columns = row
			case len(row) > 2 && len(row) == len(columns) && row[len(row)-1] == "c-8":
				address, _ := strconv.ParseUint(row[0], 16, 64)
				if address >= end || !strings.HasPrefix(row[1], "rsp") && !strings.HasPrefix(row[1], "rbp") {
					continue
				}
				want := fmt.Sprintf("%#x: %s", start, row[1])
				if i := slices.Index(columns, "rbp"); i >= 0 && strings.HasPrefix(row[i], "c") {
					want += " " + row[i]
				}
				if got := describe(p.ruleAt(base + address)); got != want {
					t.Fatalf("got %q at %s+%#x, want %q", got, name, address, want)
				}
				checked++
			}
		}
		if checked < 10_000 {
			t.Errorf("got %d rules of %s to check, want over 10,000", checked, name)
		}
	}
}

func describe(r rule) string {
	text := fmt.Sprintf("%#x: %s%+d", r.function.Offset, map[topRule]string{aboveSP: "rsp", aboveFP: "rbp"}[r.top], r.topOffset)
	if r.fpOffset != 0 {
		text += fmt.Sprintf(" c%+d", r.fpOffset)
	}
	return text
}

func addressOf(t *testing.T, path, function string) uint64 {
	file, err := elf.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	symbols, _ := file.DynamicSymbols()
	return symbols[slices.IndexFunc(symbols, func(s elf.Symbol) bool { return s.Name == function })].Value
}

func TestAnotherLibraryTakesThePlace(t *testing.T) {
	path, image, base := mapLibrary(t, "libstdc++.so.6")
	pc := base + addressOf(t, path, "__cxa_throw")
	p := newProcess(t)
	innermost := func() string {
		p.Refresh()
		frames, _ := p.Walk(nil, Registers{PC: pc}, nil)
		p.FindSymbols()
		if len(frames) == 0 {
			return "nothing"
		}
		return frames[0].Library.Name + " " + frames[0].Symbol
	}
	if got := innermost(); !strings.HasPrefix(got, "libstdc++.so.6") || !strings.HasSuffix(got, " __cxa_throw") {
		t.Errorf("got %q, want __cxa_throw in libstdc++", got)
	}
	if allocs := testing.AllocsPerRun(10, func() { p.Refresh(); p.ruleAt(pc) }); allocs > 0 {
		t.Errorf("got %v allocations for a known address, want none", allocs)
	}
	for _, c := range []struct {
		protection uintptr
		want       string
	}{{unix.PROT_NONE, "nothing"}, {unix.PROT_READ | unix.PROT_EXEC, generatedCode + " "}} {
		const flags = unix.MAP_PRIVATE | unix.MAP_ANONYMOUS | unix.MAP_FIXED
		unix.Syscall6(unix.SYS_MMAP, uintptr(base), uintptr(len(image)), c.protection, flags, ^uintptr(0), 0)
		if got := innermost(); got != c.want {
			t.Errorf("got %q after the library was unloaded, want %q", got, c.want)
		}
	}
}

func FuzzTables(f *testing.F) {
	const at = 0x1000 // the function's address, from the index
	valid := []byte{
		1, 0x1b, 0x03, 0x3b, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0x10, 0, 0, 44, 0, 0, 0, // the index
		20, 0, 0, 0, 0, 0, 0, 0, 1, 'z', 'R', 0, 1, 0x78, 16, 1, 0x1b, opTop, spRegister, 8, opOffset | 16, 1, 0, 0,
		24, 0, 0, 0, 28, 0, 0, 0, 0xcc, 0x0f, 0, 0, 64, 0, 0, 0, 0, // the entry
		opAdvance | 1, opTopOffset, 16, opOffset | fpRegister, 2, opRemember, opAdvance | 3, opTopRegister, fpRegister,
		opAdvance | 40, opRecall,
	}
	p := newProcess(f)
	ruleOf := func(tables []byte) (rule, bool) {
		p.memory.forget()
		var pinner runtime.Pinner
		defer pinner.Unpin()
		tables = append(tables[:len(tables):len(tables)], 0)
		pinner.Pin(&tables[0])
		index := uint64(uintptr(unsafe.Pointer(&tables[0])))
		e, ok := findEntry(&p.memory, index, index+at+10)
		if !ok {
			return rule{}, false
		}
		return e.ruleAt(&p.memory, index+at+10), true
	}
	if got, _ := ruleOf(valid); got != (rule{top: aboveFP, topOffset: 16, fpOffset: -16, savedBytes: 16}) {
		f.Errorf("got %+v, want the rule of a function with a frame pointer", got)
	}
	for _, seed := range testenv.Mutants(1000, valid) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, tables []byte) {
		r, _ := ruleOf(tables)
		r.function = &Function{Library: new(Library)}
		caller, ok := p.callerOf(Registers{SP: 4096}, &r, stackCopy{4096, tables})
		if ok && caller.SP <= 4096 {
			t.Errorf("got a caller at %d, want one further up the stack", caller.SP)
		}
	})
}
