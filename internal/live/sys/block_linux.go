package sys

import "golang.org/x/sys/unix"

func mapBlock() *Block {
	memory, err := unix.MmapPtr(-1, 0, nil, BlockSize, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return new(Block) // the heap may still have room
	}
	return (*Block)(memory)
}

// discard returns the block's memory to the system until it is next written.
func (b *Block) discard() { unix.Madvise(b[:], unix.MADV_DONTNEED) }
