package capture

import "sync"

// Wall is provided by hooks/wall.
var Wall Feature

// A Feature starts once it has been both provided and requested.
type Feature struct {
	mu        sync.Mutex
	start     func()
	requested bool
}

// Provide supplies the function that starts the feature.
func (f *Feature) Provide(start func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.start = start; f.requested {
		start()
	}
}

// Request asks for the feature. Call it once.
func (f *Feature) Request() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.requested = true; f.start != nil {
		f.start()
	}
}

// Missing reports whether the feature was requested and has not been provided.
func (f *Feature) Missing() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.requested && f.start == nil
}
