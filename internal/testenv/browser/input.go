package browser

// A Point is a place in the view, in CSS pixels.
type Point struct{ X, Y int }

// A Key is a character, or the name that KeyboardEvent.key has for another key.
type Key string

const (
	TabKey  Key = "Tab"
	Enter   Key = "Enter"
	Shift   Key = "Shift"
	Control Key = "Control"
	Escape  Key = "Escape"
	Left    Key = "ArrowLeft"
	Up      Key = "ArrowUp"
	Right   Key = "ArrowRight"
	Down    Key = "ArrowDown"
)

// Press presses and releases each key in turn.
func (b *Tab) Press(keys ...Key) {
	b.t.Helper()
	for _, k := range keys {
		b.Holding(k, func() {})
	}
}

// Holding keeps a key down during do.
func (b *Tab) Holding(k Key, do func()) {
	b.t.Helper()
	b.call("keyDown", k)
	defer b.call("keyUp", k)
	do()
}

// Hover moves the mouse.
func (b *Tab) Hover(p Point) {
	b.t.Helper()
	b.call("mouseMove", p)
}

// Dragging presses the mouse button at p, and keeps it down during do.
func (b *Tab) Dragging(p Point, do func()) {
	b.t.Helper()
	b.Hover(p)
	b.call("mouseDown")
	defer b.call("mouseUp")
	do()
}

// Mouse clicks at one point, or drags through several.
func (b *Tab) Mouse(path ...Point) {
	b.t.Helper()
	b.Dragging(path[0], func() {
		for _, p := range path[1:] {
			b.Hover(p)
		}
	})
}

// Touch moves one finger along each path, all at once. The paths have the same
// number of points, and a path of one point is a tap.
func (b *Tab) Touch(paths ...[]Point) {
	b.t.Helper()
	b.call("touch", paths)
}

// Wheel turns the wheel over p, by that many pixels to the right and down.
func (b *Tab) Wheel(p Point, right, down int) {
	b.t.Helper()
	b.Hover(p)
	b.call("wheel", right, down)
}
