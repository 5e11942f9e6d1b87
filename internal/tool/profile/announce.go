package profile

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/gonvtx/gonvtx/internal/analysis"
	"github.com/gonvtx/gonvtx/internal/analysis/render"
	"github.com/gonvtx/gonvtx/internal/analysis/words"
	"github.com/gonvtx/gonvtx/internal/tool/build"
	"github.com/gonvtx/gonvtx/internal/tool/nsys"
	"github.com/gonvtx/gonvtx/internal/tool/reports"
	"github.com/gonvtx/gonvtx/internal/tool/run"
)

func (j *Job) announceTool(p *Program) {
	j.Console.Say("profiling with %s", p.tool)
	if p.tool.nsys != nil && j.MaxSize != "" {
		j.Console.Say("warning: --max-size limits the built-in recorder, and not nsys; use --duration")
	}
}

// announce prints the findings, the files, and how to look further into them.
func (j *Job) announce(ctx context.Context, c run.Capture, tool *nsys.Tool) (found *reports.Summary) {
	switch {
	case len(c.Reports) > 0:
		found = j.summarize(ctx, c.Reports, tool)
		j.Console.Say("wrote %s", strings.Join(c.Reports, ", "))
		if found != nil {
			worthOpening := c.Reports[0]
			if found.Job != nil {
				worthOpening = found.Job.Focus().Name
			}
			j.Console.Say("%s", j.nextSteps(worthOpening))
			if found.AdvisesSetting() {
				j.Console.Say("%s", j.howToTune())
			}
		}
	case c.TooShort:
		j.Console.Say("no report was written: the program ended before the --delay of %v was over", j.Window.Delay)
	default:
		j.Console.Say("no report was written")
	}
	if len(c.Walls) > 0 {
		j.Console.Say("wrote the wall profile %s; open it with: go tool pprof -http=: %s", strings.Join(c.Walls, ", "), shellWord(c.Walls[0]))
	}
	if c.GoesOn() {
		debug.FreeOSMemory() // this process may now wait for days
		j.Console.Say("the capture is over and the program goes on; signals and its exit status are still passed on")
	}
	return found
}

// readQuietly prints nothing, unless something is wrong.
func (j *Job) readQuietly(ctx context.Context, c run.Capture, tool *nsys.Tool) *reports.Summary {
	if len(c.Reports) == 0 {
		return j.announce(ctx, c, tool)
	}
	found, err := j.Reader(tool).Summarize(ctx, c.Reports)
	if err != nil && ctx.Err() == nil {
		j.Console.Say("%v", err)
	}
	return found
}

// Reader returns a reader for the reports that tool wrote. The tool is nil for the recorder.
func (j *Job) Reader(tool *nsys.Tool) reports.Reader {
	reader := reports.Reader{Console: j.Console, Options: j.Options}
	if tool != nil {
		reader.Nsys = tool.Path
	}
	return reader
}

func (j *Job) summarize(ctx context.Context, paths []string, tool *nsys.Tool) *reports.Summary {
	var text bytes.Buffer
	found, err := read(ctx, j.Reader(tool), paths, &text)
	if err == nil {
		fmt.Fprintln(&text)
		err = found.Text(&text)
	}
	// In one write, so that a running program's own messages do not land inside it.
	fmt.Fprintf(j.Console, "%s\n", text.Bytes())
	if err != nil {
		if ctx.Err() == nil {
			j.Console.Say("%v", err)
		}
		return nil
	}
	return found
}

// maxInFull is how many of several reports are printed in full, before the summary of them all.
const maxInFull = 4

// read prints each of several reports to w: they may be unrelated programs, which a summary
// does not explain. Of many, it takes those with GPU work. If only one has any, the summary is that one in full.
func read(ctx context.Context, reader reports.Reader, paths []string, w io.Writer) (*reports.Summary, error) {
	if len(paths) == 1 {
		return reader.Summarize(ctx, paths)
	}
	var each bytes.Buffer
	shown := 0
	found, err := reader.SummarizeEach(ctx, paths, func(name string, f *analysis.Findings) {
		if len(paths) <= maxInFull || len(f.Devices) > 0 && shown < maxInFull {
			shown++
			fmt.Fprintf(&each, "\n== %s\n\n", words.Printable(name))
			render.Text(&each, f)
		}
	})
	if err == nil && !found.HasOneGPUReport() {
		fmt.Fprintf(w, "%s\n== all %d together\n", &each, len(paths))
	}
	return found, err
}

// nextSteps gives commands that can be pasted.
func (j *Job) nextSteps(report string) string {
	stalls := "gonvtx stalls"
	if j.Nsys != "" {
		stalls += " --nsys " + shellWord(j.Nsys)
	}
	stem := strings.TrimSuffix(strings.TrimSuffix(report, run.NsysExt), run.RecorderExt)
	return fmt.Sprintf("to see it as a page, or its idle time as a flame graph:\n  %[1]s --format html -o %[3]s %[2]s\n  %[1]s --format pprof -o %[4]s %[2]s && go tool pprof -http=: %[4]s",
		stalls, shellWord(report), shellWord(stem+".html"), shellWord(stem+".pprof"))
}

// howToTune gives the command that measures what a setting is worth to this program.
func (j *Job) howToTune() string {
	const aim = "to measure what the advised settings gain, and find the best"
	switch {
	case j.Tests && !slices.ContainsFunc(j.Args, build.IsBenchFlag):
		return aim + ", run gonvtx tune on a benchmark or a program"
	case j.Window != (run.Window{}):
		return aim + ", run gonvtx tune on a load that ends by itself"
	}
	command := []string{"gonvtx", "tune"}
	if j.Recorder {
		command = append(command, "--recorder")
	}
	for _, flag := range [][2]string{{"--nsys", j.Nsys}, {"--between", j.Options.Between}} {
		if flag[1] != "" {
			command = append(command, flag[0]+"="+flag[1])
		}
	}
	for _, flag := range j.BuildFlags {
		command = append(command, "--build-flag="+flag)
	}
	command = append(command, j.Targets...)
	if len(j.Args) > 0 {
		command = slices.Concat(command, []string{"--"}, j.Args)
	}
	for i, word := range command {
		command[i] = quoted(word)
	}
	return aim + ":\n  " + strings.Join(command, " ")
}

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// shellWord quotes a path for sh, and keeps it from looking like a flag.
func shellWord(path string) string {
	if strings.HasPrefix(path, "-") {
		path = "./" + path
	}
	return quoted(path)
}

// quoted makes any text one word for sh.
func quoted(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
