package run

import (
	"fmt"
	"slices"
	"strings"
)

// An option is one flag of nsys profile.
type option struct{ long, short, value string }

// in returns the value that flags give the option, if they have it.
func (o option) in(flags []string) (value string, given bool) {
	for i, flag := range flags {
		if flag == o.long || flag == o.short && o.short != "" {
			value, given = strings.Join(flags[i+1:min(i+2, len(flags))], ""), true
		} else if rest, ok := strings.CutPrefix(flag, o.long+"="); ok {
			value, given = rest, true
		} else if rest, ok := strings.CutPrefix(flag, o.short); ok && o.short != "" {
			value, given = rest, true
		}
	}
	return value, given
}

func (o option) givenIn(flags []string) bool {
	_, given := o.in(flags)
	return given
}

var (
	// Sampling is off because it needs privileges, and makes reports much larger.
	defaults = []option{
		traceOption, {"--sample", "-s", "none"}, {"--cpuctxsw", "", "none"}, {"--wait", "", "primary"},
	}
	traceOption      = option{"--trace", "-t", "cuda,nvtx"}
	includeOption    = option{"--nvtx-domain-include", "", ""}
	excludeXLAOption = option{"--nvtx-domain-exclude", "", "TSL"}
	durationOption   = option{"--duration", "-d", ""}
	killOption       = option{"--kill", "", "none"}
	startLaterOption = option{"--start-later", "-Y", "true"}
)

// CheckNsysFlags refuses the flags that gonvtx must set itself.
func CheckNsysFlags(flags []string, w Window) error {
	for _, o := range []option{{"--output", "-o", "use -o"}, {"--force-overwrite", "-f", "use --force"}, {"--session-new", "", "leave it out"}} {
		if o.givenIn(flags) {
			return fmt.Errorf("gonvtx sets nsys's %s itself; %s", o.long, o.value)
		}
	}
	for _, o := range []option{durationOption, startLaterOption, {"--delay", "-y", ""}, {"--capture-range", "-c", ""}} {
		if w != (Window{}) && o.givenIn(flags) {
			return fmt.Errorf("--delay and --duration start and stop nsys themselves; leave out nsys's %s", o.long)
		}
	}
	return nil
}

// nsysFlags returns the user's flags, after the defaults that they leave.
func (r *Run) nsysFlags() (flags []string) {
	options := slices.Clone(defaults)
	if durationOption.givenIn(r.NsysFlags) {
		options = append(options, killOption) // or nsys would end the program with the capture
	}
	if r.Window.Delay > 0 {
		options = append(options, startLaterOption)
	}
	// The importer of 2025.3 loses most of a report once it meets the payloads of
	// XLA's NVTX domain. The releases on either side are untried, and may too.
	traced, given := traceOption.in(r.NsysFlags)
	if r.Nsys.Year == 2025 && r.Nsys.Minor >= 2 && r.Nsys.Minor <= 4 && (!given || strings.Contains(traced, "nvtx")) && !includeOption.givenIn(r.NsysFlags) {
		options = append(options, excludeXLAOption)
	}
	for _, o := range options {
		if !o.givenIn(r.NsysFlags) {
			flags = append(flags, o.long+"="+o.value)
		}
	}
	return append(flags, r.NsysFlags...)
}
