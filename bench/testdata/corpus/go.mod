module github.com/gonvtx/gonvtx/examples/corpus

go 1.26.0

require (
	github.com/gonvtx/gonvtx v0.0.0
	github.com/hashicorp/golang-lru/v2 v2.0.7
	github.com/klauspost/compress v1.21.0
	go.etcd.io/bbolt v1.5.1
	golang.org/x/crypto v0.62.0
	golang.org/x/image v0.49.0
	golang.org/x/sync v0.25.0
	golang.org/x/text v0.45.0
	gopkg.in/yaml.v3 v3.0.1
)

require golang.org/x/sys v0.51.0 // indirect

replace github.com/gonvtx/gonvtx => ../../..
