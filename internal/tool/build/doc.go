// Package build builds a main package, or a package's tests, with the hooks in it, and changes none of the
// user's files. A generated go.work brings the library in, and an overlay adds the hooks to the package.
// Each module keeps its go.mod and its language version, and the program keeps its GODEBUG defaults.
//
// [Build.Run] makes a job, which takes these steps:
//
//  1. It merges GOFLAGS with the user's flags (flags.go), and finds the package. It fetches a PKG@VERSION
//     as go run does (remote.go).
//  2. It unpacks the library, whose source the command embeds (library.go).
//  3. It gets round the module cache, where go allows no overlay. It copies the package's module
//     out of there (remote.go), and reaches a downloaded toolchain through a link (toolchain.go).
//  4. It adds the hooks (hook.go), whose code is in the folder inserts. They call Shutdown from one of the
//     runtime's exit hooks (exithook.go). A panic skips those, so main and the tests also get a prologue.
//  5. It patches the standard library (stdlib.go). The patches themselves are in patches.go and sampler.go.
//  6. Where the overlay would mislead the cover tool or go:embed, it has go run its tools through
//     [RunTool] (tools.go, cover.go, embed.go).
//  7. It writes the go.work (workspace.go, vendor.go), and runs go build or go test -c.
//
// Line numbers stay as they are, in stacks and in the compiler's errors. go:embed gets the user's files as they are
// on disk. gonvtx's code counts in no figure of -cover, unless -coverpkg names it. The build says so if it leaves
// out a patch or the exit hook, or raises the version of a module.
//
// [Build.RunPlain] builds the same package with nothing added, for timed runs.
// [SplitTestFlags] sorts the flags of go test, since the command runs the test binary itself.
package build
