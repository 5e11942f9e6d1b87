package sys

// ampleRoom is four times the buffers and stacks that the parts of a capture for C code reserve.
const ampleRoom = 256 << 20

// IsCramped reports whether a capture must do without its large buffers. A ulimit counts memory that is reserved and never
// used. Go ends a program that then cannot start a thread, so it is not enough that gonvtx's own request succeeds.
func IsCramped() bool {
	room := AddressSpace()
	return room > 0 && room < ampleRoom
}
