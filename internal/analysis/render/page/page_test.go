package page

import (
	"bytes"
	"strings"
	"testing"

	"github.com/gonvtx/gonvtx/internal/analysis/load"
	"github.com/gonvtx/gonvtx/internal/analysis/model"
	"github.com/gonvtx/gonvtx/internal/analysis/model/interval"
	"github.com/gonvtx/gonvtx/internal/analysis/summary"
	"github.com/gonvtx/gonvtx/internal/testenv"
)

func findings(t *testing.T, fixture string, change func(*model.Report)) *summary.Findings {
	r, err := load.File(t.Context(), testenv.Export(t, fixture), load.Options{})
	if err != nil {
		t.Fatal(err)
	}
	change(r)
	return summary.Analyze(r, summary.Options{MinGap: summary.DefaultMinGap})
}

const hostile = "</script><img src=x onerror=\"document.title='run'\">\x1b[2J\u202e\n{{.}}"

func withHostileNames(r *model.Report) {
	for i := range r.Names[1:] {
		r.Names[i+1] = hostile
	}
}

func inBrowser(t *testing.T, f *summary.Findings, script string) string {
	var page bytes.Buffer
	if err := Write(&page, f, hostile); err != nil {
		t.Fatal(err)
	}
	return string(testenv.InBrowser(t, page.Bytes(), `
		const pixels = (kind, color) => {
			const lane = lanes.find(l => l.kind === kind), row = pen.getImageData(LABELS, lane.top + lane.height - 2, plotWidth(), 1).data;
			let n = 0;
			for (let i = 0; i < row.length; i += 4) n += "#" + [...row.slice(i, i + 3)].map(v => v.toString(16).padStart(2, "0")).join("") === color;
			return n;
		};
		const at = (type, lane, more) => {
			const box = canvas.getBoundingClientRect();
			return new type(more.name, {clientX: box.left + LABELS + plotWidth() / 2, clientY: box.top + lane.top + 5, ...more});
		};`+script))
}

func TestPageInBrowser(t *testing.T) {
	got := inBrowser(t, findings(t, "gcstall", withHostileNames), `
		const length = () => view.end - view.start, all = length(), gaps = lanes.find(l => l.isGaps);
		const facts = {
			safe: document.images.length === 0 && document.title.includes("<img") && document.querySelector("#ranges td").textContent.startsWith("<\/script><img"),
			selfContained: performance.getEntriesByType("resource").length === 0,
			drawn: pixels("work", kindColors.work) > 50 && pixels("gaps", causeColors.assist) > 50 && pixels("gc", kindColors.gc) > 50,
		};
		canvas.dispatchEvent(at(WheelEvent, gaps, {name: "wheel", deltaY: -500}));
		facts.wheel = length() < all / 2;
		const before = view.start;
		document.dispatchEvent(new KeyboardEvent("keydown", {key: "ArrowRight"}));
		facts.pan = view.start > before;
		document.querySelector("#worst tbody tr").click();
		draw();
		canvas.dispatchEvent(at(PointerEvent, gaps, {name: "pointermove"}));
		facts.worst = length() === 3 * (data.worst[0][1] - data.worst[0][0]) && tip.textContent.startsWith("assist");
		document.getElementById("zoom-all").click();
		facts.reset = length() === all;
		return Object.keys(facts).filter(name => !facts[name]);`)
	if got != "[]" {
		t.Errorf("failed in the browser: %s", got)
	}
}

func TestEmptyPage(t *testing.T) {
	f := summary.Analyze(&model.Report{Names: []string{""}}, summary.Options{})
	if got := inBrowser(t, f, `return document.getElementById("timeline").hidden;`); got != "true" {
		t.Errorf("the empty timeline is hidden: %s", got)
	}
}

func millionKernels() *summary.Findings {
	p := &model.Process{}
	for i := range int64(1_000_000) {
		p.Work = append(p.Work, model.Work{Span: interval.Span{Start: i * 200e3, End: i*200e3 + 50e3 + i%1000*99}})
		p.Ranges = append(p.Ranges, model.Range{Span: p.Work[i].Span})
	}
	return summary.Analyze(&model.Report{Processes: []*model.Process{p}, Names: []string{""}}, summary.Options{MinGap: summary.DefaultMinGap})
}

// The work of a frame must not grow with the report, at any zoom.
func TestMillionKernelsInBrowser(t *testing.T) {
	got := inBrowser(t, millionKernels(), `
		const fill = pen.fillRect, frames = [];
		let rectangles = 0, most = 0;
		pen.fillRect = (...args) => { rectangles++; fill.apply(pen, args); };
		for (let i = 0; i < 24; i++, zoom(0.5)) {
			const start = performance.now();
			rectangles = 0;
			draw();
			pen.getImageData(0, 0, 1, 1);
			frames.push(performance.now() - start);
			most = Math.max(most, rectangles);
		}
		return [lanes[0].items.count, most < 4 * plotWidth(), "median ms a frame", frames.sort((a, b) => a - b)[12]];`)
	if t.Log(got); !strings.HasPrefix(got, "[1000000,true,") {
		t.Error("too many rectangles, or kernels missing")
	}
}
