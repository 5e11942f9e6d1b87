// Echo shows what it was given, and knows nothing of gonvtx.
package main

import (
	"fmt"
	"io"
	"os"
)

func main() {
	fmt.Printf("%q\n", os.Args[1:])
	io.Copy(os.Stdout, os.Stdin)
	fmt.Fprintln(os.Stderr, "to stderr")
	os.Exit(7)
}
