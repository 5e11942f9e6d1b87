package page

func shortGapsAreListed(u user) {
	u.open(launchBound(10, 1).findings(), "")
	u.click("#causes button", "short gaps")
	u.reads("#gaps", "5 short gaps", "0.0003 s 50.0 µs short gaps 100%", "tiny tiny")
	u.click("#longest", "")
	u.reads("#details", "Short gap of 50.0 µs", "at 0.0003 s", "next work tiny", "All short gaps together", "running 240 µs", "--min-gap")
	u.click("#next", "")
	u.reads("#details", "Short gap of 50.0 µs", "at 0.0007 s")

	// If there are no others, they are listed from the start.
	u.open(launchBound(2, 1).findings(), "")
	u.click("#gaps tbody tr", "50.0 µs")
	u.reads("#details", "Short gap of 50.0 µs")
}

func nothingToList(u user) {
	u.open(pipeline().findings(), "#mark=cause:sweep")
	u.reads("#gaps", "0 gaps with sweep", "No gap matches")
	u.sees(`all("#longest")[0].disabled`, "true")
}

// The gaps that a frame of CPU samples marks must name that frame's line.
func sampledFrame(u user) {
	u.open(sampledPipeline().findings(), "")
	u.click("#sites tbody tr", "main.shuffle")
	u.reads("#unmark", "gaps that may include running at main.shuffle")
	const lines = `[...new Set(all("#gaps td .frame").map(tidy))].join()`
	u.sees(lines, "main.shuffle main.go:80")
	u.click("#gaps tbody tr", "")
	u.reads("#details", "25.0% main.shuffle main.go:80", "75.0% main.augment")

	u.open(sampledPipeline().findings(), "")
	u.Mouse(u.inFlame(2, 0.1))
	u.reads("#unmark", "gaps that may include main.augment")
	u.sees(lines, "main.augment main.go:70")
}

func nextSlowRange(u user) {
	u.open(requests().findings(), "")
	u.reads("#ranges", "slowest 1%", "request 40", "running 71%", "assist 45%") // the slowest assists for 40 of 89 ms
	u.click("#slowest", "")
	u.reads("#details", "request, 89.0 ms", "number 1 of 40")
	u.sees(`all("#previous")[0].ariaDisabled`, "true")
	u.click("#next", "")
	u.reads("#details", "request, 88.0 ms", "number 2 of 40")
	u.Press("n", "n", "p")
	u.reads("#details", "request, 87.0 ms")

	// It does not turn to the gaps when there are some.
	u.open(pipeline().findings(), "")
	u.click("#ranges button", "9.50 ms")
	u.click("#next", "")
	u.reads("#details", "step, 9.00 ms", "number 2 of 100")
}
