package browser

import "strconv"

// A Point is a place in the view, in CSS pixels.
type Point struct{ X, Y int }

// A Key is a character, or WebDriver's code for another key.
type Key rune

const (
	TabKey  Key = '\ue004'
	Enter   Key = '\ue006'
	Shift   Key = '\ue008'
	Control Key = '\ue009'
	Escape  Key = '\ue00c'
	Left    Key = '\ue012'
	Up      Key = '\ue013'
	Right   Key = '\ue014'
	Down    Key = '\ue015'
)

func (b *Tab) perform(sources ...object) {
	b.t.Helper()
	b.call("input.performActions", object{"context": b.context, "actions": sources})
}

func (b *Tab) key(action string, k Key) {
	b.t.Helper()
	b.perform(object{"type": "key", "id": "keyboard", "actions": []object{{"type": action, "value": string(k)}}})
}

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
	b.key("keyDown", k)
	do()
	b.key("keyUp", k)
}

func moveTo(p Point) object { return object{"type": "pointerMove", "x": p.X, "y": p.Y} }

func pointer(kind string, id int, actions []object) object {
	return object{"type": "pointer", "id": kind + strconv.Itoa(id), "parameters": object{"pointerType": kind}, "actions": actions}
}

// stroke goes down at the first point, and comes up at the last.
func stroke(path []Point) []object {
	actions := []object{moveTo(path[0]), {"type": "pointerDown", "button": 0}}
	for _, p := range path[1:] {
		actions = append(actions, moveTo(p))
	}
	return append(actions, object{"type": "pointerUp", "button": 0})
}

// Hover moves the mouse.
func (b *Tab) Hover(p Point) {
	b.t.Helper()
	b.perform(pointer("mouse", 0, []object{moveTo(p)}))
}

// Mouse clicks at one point, or drags through several.
func (b *Tab) Mouse(path ...Point) {
	b.t.Helper()
	b.perform(pointer("mouse", 0, stroke(path)))
}

// Touch moves one finger along each path, all at once. A path of one point is a tap.
func (b *Tab) Touch(paths ...[]Point) {
	b.t.Helper()
	var fingers []object
	for i, path := range paths {
		fingers = append(fingers, pointer("touch", i, stroke(path)))
	}
	b.perform(fingers...)
}

// Wheel turns the wheel over p, by that many pixels to the right and down.
func (b *Tab) Wheel(p Point, right, down int) {
	b.t.Helper()
	b.perform(object{"type": "wheel", "id": "wheel", "actions": []object{{"type": "scroll", "x": p.X, "y": p.Y, "deltaX": right, "deltaY": down}}})
}
