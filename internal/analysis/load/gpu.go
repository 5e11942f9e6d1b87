package load

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"time"

	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
	"github.com/gonvtx/gonvtx/internal/event"
)

// A gpuReader is what an interpreter keeps for the carriers of a recording's GPU records.
type gpuReader struct {
	callNames map[string]callName
	packed    []byte
}

// addCarrier puts the records of one carrier into the model.
func (in *interpreter) addCarrier(p *process, a *annotation) error {
	for key, value := range members(a.fields) {
		if string(key) != event.GPUField {
			continue
		}
		var err error
		in.gpu.packed, err = base64.StdEncoding.AppendDecode(in.gpu.packed[:0], unquote(value))
		if err == nil {
			err = event.UnpackGPU(a.Start, in.gpu.packed, func(r *event.GPURecord) { in.addGPURecord(p, r) })
		}
		if err != nil {
			return fmt.Errorf("the event at %v: %w", time.Duration(a.Start), event.ErrGPURecords)
		}
	}
	return nil
}

func (in *interpreter) addGPURecord(p *process, r *event.GPURecord) {
	span := interval.Span{Start: r.Start, End: r.End}
	if !plausible(span) {
		return
	}
	p.HasGPURecords = true
	switch r.Kind {
	case event.GPUKernel, event.GPUCopy, event.GPUMemset, event.GPUGraph:
		in.addWork(p, in.workOf(r))
	case event.GPUCall:
		named := in.gpuCallNamed(r.Name)
		p.calls.Add(model.Call{
			Span: span, Correlation: r.Correlation, TID: uint32(r.Thread), Name: named.name, Class: named.class,
		})
	case event.GPUWait:
		if r.Wait == event.StreamWaitsForEvent {
			p.streamWaits.Add(model.StreamWait{At: r.Start, Correlation: r.Correlation, Stream: uint32(r.Stream)})
		}
	case event.GPUOverhead:
		p.overhead.Add(model.Call{Span: span, TID: uint32(r.Thread)})
	case event.GPUDevice:
		p.GPUs[uint32(r.Device)] = model.GPU{Number: uint32(r.Device), UUID: r.Name}
	case event.GPUSeen:
		p.gpuSeen = append(p.gpuSeen, span)
	case event.GPULost:
		p.GPULosses = append(p.GPULosses, model.GPULoss{Span: span, Count: count(r.Count), Reason: r.Name})
	case event.GPUUnavailable:
		p.GPUUnavailable = r.Name
	}
}

func (in *interpreter) gpuCallNamed(symbol string) callName {
	named, ok := in.gpu.callNames[symbol]
	if !ok {
		if in.gpu.callNames == nil {
			in.gpu.callNames = map[string]callName{}
		}
		named = in.callNamed(symbol)
		in.gpu.callNames[symbol] = named
	}
	return named
}

// workKinds gives each kind of work its name, for when it has none of its own.
var workKinds = [...]struct {
	kind model.WorkKind
	name string
}{
	event.GPUKernel: {model.Kernel, "kernel"},
	event.GPUCopy:   {model.Copy, "memcpy"},
	event.GPUMemset: {model.Memset, "memset"},
	event.GPUGraph:  {model.Graph, "graph"},
}

func (in *interpreter) workOf(r *event.GPURecord) model.Work {
	w := model.Work{
		Span: interval.Span{Start: r.Start, End: r.End}, Bytes: size(r.Bytes), Correlation: r.Correlation,
		Kind: workKinds[r.Kind].kind, Name: in.nameOf(cmp.Or(r.Name, workKinds[r.Kind].name)),
		Device: uint32(r.Device), Stream: uint32(r.Stream),
	}
	switch r.Direction {
	case event.CopyHostToDevice, event.CopyHostToArray:
		w.IsPageable = r.From == event.MemoryPageable
	case event.CopyDeviceToHost, event.CopyArrayToHost:
		w.IsPageable = r.To == event.MemoryPageable
	}
	return w
}

// findUnseen takes all time for unseen that the recording does not vouch for.
// So a file that is cut short, or whose program was killed, needs no last words.
func (p *process) findUnseen() {
	if !p.HasGPURecords {
		return
	}
	always := interval.Set{{Start: -maxTime, End: maxTime}}
	p.GPUUnseen = always.Without(interval.Union(p.gpuSeen))
	for _, loss := range p.GPULosses {
		p.GPUUnseen = append(p.GPUUnseen, loss.Span)
	}
}
