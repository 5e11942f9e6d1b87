module github.com/gonvtx/gonvtx

go 1.26.0

require (
	github.com/felixge/fgprof v0.9.5
	golang.org/x/exp v0.0.0-20250819193227-8b4c13bb791b
	golang.org/x/mod v0.27.0
	golang.org/x/sys v0.22.0
)

require (
	github.com/google/pprof v0.0.0-20240227163752-401108e1b7e7
	github.com/ianlancetaylor/demangle v0.0.0-20230524184225-eabc099b10ab
)

require (
	github.com/aclements/go-moremath v0.0.0-20210112150236-f10218a38794 // indirect
	golang.org/x/perf v0.0.0-20230113213139-801c7ef9e5c5
)
