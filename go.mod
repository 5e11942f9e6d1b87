module github.com/gonvtx/gonvtx

go 1.26.0

require (
	github.com/felixge/fgprof v0.9.5
	golang.org/x/mod v0.43.0
	golang.org/x/sys v0.50.0
)

require github.com/google/pprof v0.0.0-20261016150608-1facf8f91b50
