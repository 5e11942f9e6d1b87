package render

import (
	"github.com/gonvtx/gonvtx/internal/analysis/profile"
	"github.com/gonvtx/gonvtx/internal/event"
)

// A jsonNative is what C code did under a site: in its main function with that one's callees, and by function.
type jsonNative struct {
	jsonCFunction
	Functions []jsonCFunction `json:"functions"`
}

type jsonCFunction struct {
	Library  string `json:"library"`
	Function string `json:"function"`
	Running  int64  `json:"running_ns"`
	Waiting  int64  `json:"waiting_ns"`
	WaitsIn  string `json:"waits_in"`
	ForLock  int64  `json:"lock_ns"`
}

// maxCFunctions keeps a compiler's thousands of functions out of the JSON. pprof has them all.
const maxCFunctions = 20

// newNative returns nil if C code was not sampled there.
func newNative(site profile.Samples) *jsonNative {
	known := site.InC()
	if len(known) == 0 {
		return nil
	}
	main, inMain := known.MainCFunction()
	if main == nil {
		main, inMain = new(event.Frame), known
	}
	sites := known.ByCSite()
	return &jsonNative{newCFunction(main, inMain), convert(sites[:min(len(sites), maxCFunctions)], func(site profile.Samples) jsonCFunction {
		return newCFunction(site[0].InC.Site(), site)
	})}
}

func newCFunction(f *event.Frame, samples profile.Samples) jsonCFunction {
	return jsonCFunction{
		Library: f.File, Function: f.Function, WaitsIn: samples.MainCWait(),
		Running: samples.Where((*profile.Sample).RunsInC).Time(), Waiting: samples.Where((*profile.Sample).WaitsInC).Time(),
		ForLock: samples.Where((*profile.Sample).WaitsForCLock).Time(),
	}
}
