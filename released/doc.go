// Package released holds the tests that pin what users may rely on: the API,
// the command's flags, the keys of its JSON, and files that a release wrote.
// Add to them with each release, and never take anything out.
package released
