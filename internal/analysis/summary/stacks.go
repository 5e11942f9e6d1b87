package summary

import (
	"regexp"
	"slices"
	"strings"

	"github.com/gonvtx/gonvtx/internal/event"
)

// This file tells from a stack which mechanism was at work under the program's line.

// A splitStack is a stack with the parts that can show a mechanism.
type splitStack struct {
	whole event.Stack
	// under is the frames inside the site.
	under event.Stack
	// direct is the function that the site called, or the runtime's frames if it called none.
	direct event.Stack
}

func splitAtSite(stack event.Stack) splitStack {
	under := stack
	if site := stack.Site(); site >= 0 {
		under = stack[:site]
	}
	// What an encoder's destination does with the bytes, such as compressing them, is not the encoder's work.
	if i := slices.IndexFunc(under, transformsStream); i >= 0 {
		under = under[:i+1]
	}
	// The site calls the outermost frame, and the runtime's frames count as a part of the line.
	direct := under
	for i, f := range slices.Backward(under) {
		if !isRuntimes(f) {
			direct = under[i:]
			break
		}
	}
	return splitStack{stack, under, direct}
}

// mechanismOf returns the first remedy whose mechanism a stack shows, or nil.
func mechanismOf(table []remedy, stack event.Stack) *remedy {
	split := splitAtSite(stack)
	for i := range table {
		if r := &table[i]; r.isShownBy != nil && r.isShownBy(split) {
			return r
		}
	}
	return nil
}

// anywhere matches the stacks that have a function with one of these prefixes under the site.
func anywhere(prefixes ...string) func(splitStack) bool {
	return func(s splitStack) bool { return hasFunction(s.under, prefixes...) }
}

// directly is for what the site must call itself, since it cannot change what a library does.
func directly(prefixes ...string) func(splitStack) bool {
	return func(s splitStack) bool { return hasFunction(s.direct, prefixes...) }
}

// missesPool reports whether a stack is in the New function of a sync.Pool.
func missesPool(s splitStack) bool {
	get := slices.IndexFunc(s.whole, func(f *event.Frame) bool { return f.Function == "sync.(*Pool).Get" })
	return get > 0 && !isRuntimes(s.whole[get-1]) && packageOf(s.whole[get-1]) != "sync"
}

// setsUp reports whether the site called a library's constructor, or the like.
// The program's own constructors do not count, since those often build the data itself.
func setsUp(s splitStack) bool {
	if len(s.under) == 0 || s.whole.Site() < 0 {
		return false
	}
	return hasFunction(s.under, otherSetUp...) || isConstructor(s.under[len(s.under)-1])
}

// otherSetUp is the standard functions that give the same result each time, and have no constructor's name.
var otherSetUp = []string{
	"text/template.(*Template).Parse", "time.LoadLocation", "crypto/tls.LoadX509KeyPair", "crypto/x509.Parse",
}

// isConstructor leaves out the likes of decimal.NewFromString, which convert their argument.
func isConstructor(f *event.Frame) bool {
	name := strings.TrimPrefix(f.Function, packageOf(f)+".")
	return !isRuntimes(f) && constructorName.MatchString(name) && !strings.Contains(name, "From")
}

var constructorName = regexp.MustCompile(`^(Must)?(New|Compile)([A-Z0-9]\w*)?(\[\.\.\.\])?$`)

// transformsStream reports whether a frame is the Read or Write of a compressor, a cipher or a hash.
func transformsStream(f *event.Frame) bool {
	isMethod := strings.HasSuffix(f.Function, ").Read") || strings.HasSuffix(f.Function, ").Write")
	return isMethod && hasFunction(event.Stack{f}, "compress/gzip.", "compress/zlib.", "compress/flate.(*Writer)",
		"compress/flate.(*decompressor)", "crypto/", "hash/")
}

// pixelMethods returns the methods of package image that take or return one pixel as an interface.
func pixelMethods() (methods []string) {
	for _, image := range []string{"RGBA", "RGBA64", "NRGBA", "NRGBA64", "YCbCr", "Gray", "Gray16", "CMYK", "Paletted"} {
		methods = append(methods, "image.(*"+image+").At", "image.(*"+image+").Set")
	}
	return append(methods, "image/color.")
}

var sorts = []string{"sort.", "slices.Sort"}

// isComparison reports whether a sort called the stack's site.
func isComparison(stack event.Stack) bool {
	site := stack.Site()
	return site >= 0 && hasFunction(innerFrames(stack[site+1:]), sorts...)
}

// loggers is the packages that Go programs mostly log with, and those that print a whole value for a log.
var loggers = []string{
	"log.", "log/slog.", "go.uber.org/zap.", "github.com/sirupsen/logrus.", "github.com/rs/zerolog.", "k8s.io/klog",
	"github.com/golang/glog.", "github.com/davecgh/go-spew/spew.", "github.com/kr/pretty.", "net/http/httputil.Dump",
}

// handOffs is the runtime's functions that pass work from one goroutine to another.
var handOffs = []string{"runtime.chansend", "runtime.chanrecv", "runtime.selectgo", "runtime.newproc"}
