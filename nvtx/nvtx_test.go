package nvtx

import (
	"image/color"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/gonvtx/gonvtx/internal/live/sink"
	"github.com/gonvtx/gonvtx/internal/testenv"
)

func TestOffCostsNothing(t *testing.T) {
	d := NewDomain("off")
	handle, counter, name := d.Register("s"), d.NewCounter("c"), []byte("built")
	if n := testing.AllocsPerRun(100, func() {
		d.Mark("a "+string(name), Color(1), Category(2), Payload(len(name)), Message(handle))
		d.Start("b").End()
		d.Func().End()
		NewDomain("off").Mark("again")
		counter.Set(1)
		if d.Push("c") != -1 || d.Pop() != -1 || Pop() != -1 || d.MarkAt(time.Time{}, "d") || IsActive() {
			t.Error("something is recording")
		}
	}); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestOffPathsInline(t *testing.T) {
	decisions := testenv.Run(t, "", "go", "build", "-race=false", "-gcflags=-m", ".")
	for _, name := range strings.Fields("IsActive Range.End Mark Start Func Push Pop (*Domain).Mark (*Domain).Start (*Domain).Func (*Domain).Push (*Domain).Pop") {
		if !strings.Contains(decisions, "can inline "+name+"\n") {
			t.Errorf("%s does not inline", name)
		}
	}
}

func TestDomains(t *testing.T) {
	first := NewDomain("a")
	if first != NewDomain("a") || first == NewDomain("b") || NewDomain("") != defaultDomain {
		t.Error("domains are not one for each name")
	}
	if PackageDomain() != NewDomain("github.com/gonvtx/gonvtx/nvtx") {
		t.Errorf("the package's domain is %s", PackageDomain().core.Name)
	}
	var none *Domain
	if none.Register("x") != new(Domain).Register("x") {
		t.Error("a nil and a zero Domain are not both the default")
	}
}

func TestSplitFuncName(t *testing.T) {
	for name, want := range map[string][2]string{
		"main.main.func1":                    {"main", "main.main.func1"},
		"example.com/a/b%2ev2.(*T).M":        {"example.com/a/b.v2", "b.v2.(*T).M"},
		"example.com/a.Map[...]":             {"example.com/a", "a.Map[...]"},
		"example.com/a.b/c.init.0.Something": {"example.com/a.b/c", "c.init.0.Something"},
	} {
		if pkg, function := splitFuncName(name); [2]string{pkg, function} != want {
			t.Errorf("%s gives %s and %s", name, pkg, function)
		}
	}
}

func TestAttrs(t *testing.T) {
	payload := func(typ sink.Type, bits uint64) Attr { return Attr{kind: attrPayload, typ: typ, bits: bits} }
	for i, c := range [][2]Attr{
		{Payload(int8(-1)), payload(sink.Int32, math.MaxUint32)},
		{Payload(uint16(9)), payload(sink.Uint32, 9)},
		{Payload(time.Duration(-1)), payload(sink.Int64, math.MaxUint64)},
		{Payload(uint64(math.MaxUint64)), payload(sink.Uint64, math.MaxUint64)},
		{Payload(float32(-2)), payload(sink.Float32, 0xc0000000)},
		{Payload(math.Inf(1)), payload(sink.Float64, 0x7ff<<52)},
		{ColorOf(color.RGBA{R: 0x80, A: 0x80}), Color(0x80ff0000)},
		{ColorOf(color.Transparent), Color(0)},
		{ColorOf(nil), {}},
	} {
		if c[0] != c[1] {
			t.Errorf("case %d: got %+v, want %+v", i, c[0], c[1])
		}
	}
}

func BenchmarkOffWithAttrs(b *testing.B) {
	d := NewDomain("off")
	for i := range b.N {
		d.Start("range", Color(1), Payload(i)).End()
	}
}
