package recorder

import (
	"encoding/base64"
	"strconv"
	"unicode/utf8"

	"github.com/gonvtx/gonvtx/internal/event"
	"github.com/gonvtx/gonvtx/internal/live/sink"
)

var (
	gpuDomain   = sink.Domain{Index: 1, Name: sink.NewText(event.GPUDomain)}
	laneDomain  = sink.Domain{Index: 1, Name: sink.NewText(event.LaneDomain)}
	carrierName = sink.NewText(event.GPUCarrier)
)

// The format has lanes only for threads, so the other lanes take thread ids
// that Linux never gives out: its own end at 1<<22.
const (
	lossTID           = 1 << 28
	firstStreamTID    = 1 << 29
	firstGoroutineTID = 1 << 30
	lanesPerDevice    = 1 << 24
)

// namedLanes remembers which lanes have been given their names. Lanes share
// its slots, which costs no more than a name that is written again. Their number is
// a prime, since the ids of streams' lanes go up in steps.
type namedLanes [251]uint32

func tidOf(lane sink.Lane) uint32 {
	switch lane.Kind {
	case sink.GoroutineLane:
		return firstGoroutineTID + uint32(lane.ID%firstGoroutineTID)
	case sink.StreamLane:
		inDevice := uint32(lane.ID*sink.StreamRows+uint64(lane.Row)) % lanesPerDevice
		return firstStreamTID + (lane.Device*lanesPerDevice+inDevice)%firstStreamTID
	case sink.LossLane:
		return lossTID
	}
	return uint32(lane.ID)
}

func appendLaneName(b []byte, lane sink.Lane) []byte {
	switch lane.Kind {
	case sink.GoroutineLane:
		b = append(b, "goroutine "...)
	case sink.StreamLane:
		b = strconv.AppendUint(append(b, "GPU "...), uint64(lane.Device), 10)
		b = append(b, " stream "...)
	default:
		return append(b, "GPU records lost"...)
	}
	b = strconv.AppendUint(b, lane.ID, 10)
	if lane.Row > 0 {
		b = strconv.AppendUint(append(b, ", row "...), uint64(lane.Row)+1, 10)
	}
	return b
}

// lockLanes returns the one shard that takes all carriers and slices, which keeps them in order.
func (r *recorder) lockLanes() *shard {
	s := &r.shards[0]
	s.lockToAdd()
	return s
}

func (r *recorder) CarryGPU(at int64, packed []byte) {
	s := r.lockLanes()
	b := r.appendHead(s.buf, 'i', &gpuDomain, carrierName, 0, at)
	b = append(b, `,"args":{"`+event.GPUField+`":"`...)
	b = base64.StdEncoding.AppendEncode(b, packed)
	s.buf = append(b, `"}}`...)
	r.unlock(s)
}

// maxSliceName is more than a viewer shows of a name.
const maxSliceName = 256

func (r *recorder) Draw(slice sink.Slice) {
	var text [maxSliceName + utf8.UTFMax]byte
	tid := tidOf(slice.Lane)
	s := r.lockLanes()
	b := s.buf
	if slot := &r.named[tid%uint32(len(r.named))]; slice.Lane.Kind != sink.ThreadLane && *slot != tid {
		*slot = tid
		b = r.appendThreadName(b, tid, appendLaneName(text[:0], slice.Lane))
	}

	name := sink.AppendText(text[:0], slice.Name[:min(len(slice.Name), maxSliceName)])
	start := max(slice.Start, r.origin)
	length := max(slice.End-start, 0)
	b = r.appendHead(b, 'X', &laneDomain, name, tid, start)
	b = strconv.AppendInt(append(b, `,"dur":`...), length/1000, 10)
	b = append(b, '.', byte('0'+length/100%10), byte('0'+length/10%10), byte('0'+length%10))
	switch {
	case slice.Count > 1:
		b = strconv.AppendInt(append(b, `,"args":{"count":`...), int64(slice.Count), 10)
		b = strconv.AppendInt(appendKey(b, "busy_ns"), slice.Busy, 10)
		b = append(b, '}')
	case slice.Bytes > 0:
		b = strconv.AppendUint(append(b, `,"args":{"bytes":`...), slice.Bytes, 10)
		b = append(b, '}')
	}
	s.buf = append(b, '}')
	r.unlock(s)
}
