package sys

import "sync"

// BlockSize holds one batch of the execution trace, which is at most 64 KiB, or
// one of the recorder's buffers with the event that fills it.
const BlockSize = 128 << 10

// A Block is a buffer outside the Go heap, where the system allows that. So it
// does not change when the program's collector runs.
type Block [BlockSize]byte

// warmBlocks is how many spare blocks keep their memory. It covers what a busy
// program's trace needs from one generation to the next.
const warmBlocks = 32

// spareBlocks are never unmapped, so a stale pointer cannot crash the program.
var spareBlocks struct {
	sync.Mutex
	warm, cold []*Block
}

// TakeBlock returns a block with any content.
func TakeBlock() *Block {
	defer SetOwn(SetOwn(true))
	spareBlocks.Lock()
	defer spareBlocks.Unlock()
	for _, list := range [...]*[]*Block{&spareBlocks.warm, &spareBlocks.cold} {
		if n := len(*list); n > 0 {
			b := (*list)[n-1]
			*list = (*list)[:n-1]
			return b
		}
	}
	return mapBlock()
}

// Release gives the block back. Nothing may use it afterwards.
func (b *Block) Release() {
	defer SetOwn(SetOwn(true))
	spareBlocks.Lock()
	defer spareBlocks.Unlock()
	if len(spareBlocks.warm) < warmBlocks {
		spareBlocks.warm = append(spareBlocks.warm, b)
		return
	}
	b.discard()
	spareBlocks.cold = append(spareBlocks.cold, b)
}
