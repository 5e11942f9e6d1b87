//go:build !linux

package sys

func mapBlock() *Block { return new(Block) }

func (*Block) discard() {}
