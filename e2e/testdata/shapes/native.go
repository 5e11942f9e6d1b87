package main

// void busy(void);
// void call_back(int times);
import "C"

func runInC() { C.busy() }

// callback has a thread that C created call Go for each step.
func callback() { C.call_back(20) }

//export step
func step() {
	inlined()
	kernel()
}
