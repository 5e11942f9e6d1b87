package page

import (
	"encoding/json"
	"testing"

	"github.com/gonvtx/gonvtx/internal/event"
)

// probe is added to the page's script. It draws frames at every zoom, with
// everything on screen, and returns what measure makes of each.
const probe = `
globalThis.eachZoom = async measure => {
	const results = [];
	for (let length = data.end - data.start; length > 1e5; length /= 2) {
		for (const place of [0.3, 0.6, 0.9]) {
			const from = data.start + place * (data.end - data.start - 0.99 * length);
			Object.assign(state, fitted(from, from + 0.99 * length));
			results.push(await measure(drawFrame));
		}
	}
	return results;
};
globalThis.countReads = count => {
	const counting = list => new Proxy(list, { get: (target, key) => (count(), target[key]) });
	for (const track of [...lanes.map(lane => lane.track()), ...devices.map(device => device.gaps)]) {
		Object.assign(track, { start: counting(track.start), end: counting(track.end) });
	}
};`

const (
	frameWidth, frameHeight = 1400, 2400
	markedGap               = "#mark=cause:sweep&selected=gpu0:450000"
)

// sumsProbe returns how far the running totals are, at worst, from adding up every item.
const sumsProbe = `
globalThis.worstError = () => Math.max(...lanes.filter(lane => lane.kind !== "heap").flatMap(lane => Array.from({length: 40}, (_, n) => {
	const track = lane.track(), want = new Float64Array(data.paints.length);
	const start = track.start[Math.floor(track.count * (n * 0.618 % 1))] + n % 3, end = start + 1.8 ** n;
	for (let i = 0; i < track.count; i++) {
		const s = track.span(i), overlap = Math.min(s.end, end) - Math.max(s.start, start);
		if (overlap > 0) want[tagOf(track, i).paint] += (track.end[i] - track.start[i]) * overlap / (s.end - s.start);
	}
	return Math.max(...total([lane.sums()], want.length, {start, end}).map((got, paint) => Math.abs(got - want[paint])));
})));`

func runningTotals(u user) {
	s := launchBound(2000, 5)
	for i := range s.processes[0].Losses { // each is now spread over most of its gap
		loss := &s.processes[0].Losses[i]
		loss.End, loss.Busy = loss.End+100*µs, 50*µs
	}
	u.Open(save(u.t, s.findings(), "", script()+sumsProbe))
	u.seesBetween("worstError()", 0, 0.5)
}

// The work of a frame must not grow with the report, at any zoom.
func workOfFrame(u user) {
	u.Resize(frameWidth, frameHeight, 1)
	u.Open(save(u.t, launchBound(100_000, 500).findings(), "", script()+probe) + markedGap)
	u.reads("#gaps h2", "49,999 gaps with sweep")
	var most struct{ Reads, Calls int }
	json.Unmarshal([]byte(u.Eval(`
		let reads, calls;
		countReads(() => reads++);
		for (const name of ["fillRect", "fillText"]) CanvasRenderingContext2D.prototype[name] = () => calls++;
		const frames = await eachZoom(draw => (reads = calls = 0, draw(), {reads, calls}));
		return {reads: Math.max(...frames.map(f => f.reads)), calls: Math.max(...frames.map(f => f.calls))};`)), &most)
	// The lanes hold 900,000 items, each with a start and an end.
	if most.Reads == 0 || most.Reads > 300*frameWidth || most.Calls == 0 || most.Calls > 2*frameWidth {
		u.t.Errorf("the worst frame has %+v, want at most %d reads and %d calls", most, 300*frameWidth, 2*frameWidth)
	}
}

// BenchmarkFrame times frames of a million kernels, with the flame graph, a mark
// and a selection: the script, the layout, and the canvases' drawing. The target is 16 ms.
func BenchmarkFrame(b *testing.B) {
	url := save(b, launchBound(1_000_000, event.MaxStacks).findings(), "", script()+probe) + markedGap
	for name, start := range browsers {
		b.Run(name, func(b *testing.B) {
			tab := start(b)
			tab.Resize(frameWidth, frameHeight, 1)
			tab.Open(url)
			var ms struct{ Load, Median, P95 float64 }
			for b.Loop() {
				json.Unmarshal([]byte(tab.Eval(`
					const frames = await eachZoom(async draw => {
						await new Promise(requestAnimationFrame);
						const start = performance.now();
						draw();
						document.body.offsetHeight;
						for (const canvas of document.querySelectorAll("canvas")) canvas.getContext("2d").getImageData(0, 0, 1, 1);
						return performance.now() - start;
					});
					frames.sort((a, b) => a - b);
					const at = share => frames[Math.floor(share * frames.length)];
					return {load: performance.getEntriesByType("navigation")[0].loadEventStart, median: at(0.5), p95: at(0.95)};`)), &ms)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(ms.Median, "ms/frame")
			b.ReportMetric(ms.P95, "p95-ms/frame")
			b.ReportMetric(ms.Load, "ms/load")
		})
	}
}

type byteCounter int

func (c *byteCounter) Write(p []byte) (int, error) {
	*c += byteCounter(len(p))
	return len(p), nil
}

// BenchmarkWrite writes the page of a million kernels.
func BenchmarkWrite(b *testing.B) {
	f := launchBound(1_000_000, event.MaxStacks).findings()
	var size byteCounter
	for b.Loop() {
		if size = 0; Write(&size, f, "") != nil {
			b.Fatal("the page was not written")
		}
	}
	b.ReportMetric(float64(size)/mib, "MiB/page")
}
